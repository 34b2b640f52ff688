autocmd BufNewFile,BufRead *.bip set filetype=bip
