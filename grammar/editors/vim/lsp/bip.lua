-- For Neovim's vim.lsp.enable("bip").
return { cmd = { "bip", "lsp" }, filetypes = { "bip" }, root_markers = { ".git" } }
