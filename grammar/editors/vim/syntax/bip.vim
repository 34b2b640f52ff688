" Highlighting for bip. Names are told apart by where they stand, so no built-in is listed.
if exists('b:current_syntax')
  finish
endif
scriptencoding utf-8

" Later rules win.
syntax match bipOperator /[-+*/@^<>=!~:]/
syntax match bipNumber /\%(\<\d\+\.\=\d*\|\.\d\+\)\%([eE][-+]\=\d\+\)\=/
syntax match bipConstant /\<\%(pi\|inf\)\>/
syntax match bipCall /\<\K\%(\k\|[₀-₉]\)*\ze\s*(/
syntax match bipColumn /\.\K\%(\k\|[₀-₉]\)*/hs=s+1
syntax match bipArgument /\%(^\s*\|[(,]\s*\)\@80<=\K\%(\k\|[₀-₉]\)*\ze\s*==\@!/

" A keyword is reserved only where a statement starts.
syntax match bipKeyword /^\s*\%(domain\|basis\|data\|let\|prior\|forward\|noise\|report\)\ze\s\+\K/ skipwhite nextgroup=bipDefined
syntax match bipKeyword /^\s*observe\>\%(\s*[]=,)]\)\@!/
syntax match bipDefined /\K\%(\k\|[₀-₉]\)*/ contained skipwhite nextgroup=bipIn
syntax match bipIn /in\>/ contained skipwhite nextgroup=bipSpace
syntax match bipSpace /\K\k*/ contained

syntax match bipString /"\%(\\[\\"]\|[^"]\)*"\=/
syntax match bipComment /#.*/ contains=@Spell

highlight default link bipOperator Operator
highlight default link bipNumber Number
highlight default link bipConstant Constant
highlight default link bipCall Function
highlight default link bipArgument Special
highlight default link bipKeyword Statement
highlight default link bipDefined Identifier
highlight default link bipIn Statement
highlight default link bipSpace Type
highlight default link bipString String
highlight default link bipComment Comment

let b:current_syntax = 'bip'
