if exists('b:did_ftplugin')
  finish
endif
let b:did_ftplugin = 1

setlocal comments=:# commentstring=#\ %s formatoptions-=t formatoptions+=cro expandtab shiftwidth=4
" Neovim gives K to the language server unless this is set.
if !has('nvim')
  setlocal keywordprg=bip\ help
endif

let b:undo_ftplugin = 'setlocal comments< commentstring< formatoptions< expandtab< shiftwidth< keywordprg<'
