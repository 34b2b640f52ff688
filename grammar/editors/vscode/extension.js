// Starts `bip lsp` for .bip files.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = async (context) => {
  const dataFiles = workspace.createFileSystemWatcher("**/*.{csv,tsv,txt,dat,json,npy,npz,mat,mtx,png,tif,tiff}");
  context.subscriptions.push(dataFiles);
  client = new LanguageClient(
    "bip",
    { command: workspace.getConfiguration("bip").get("path"), args: ["lsp"] },
    { documentSelector: [{ language: "bip" }], synchronize: { fileEvents: dataFiles } },
  );
  await client.start();
};

exports.deactivate = () => client?.stop();
