// Finds `audit` and runs `audit lsp`. The manifest has VS Code load this file only in a trusted workspace.

const { execFile } = require("node:child_process");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const ENVIRONMENTS = [".venv", "venv", "env"];
const [SCRIPTS, PROGRAM] = process.platform === "win32" ? ["Scripts", "audit.exe"] : ["bin", "audit"];
// By file name, since other extensions give these files language ids of their own, and TOML has none built in.
const FILES = "**/*.{py,go,rs,js,jsx,mjs,cjs,ts,tsx,mts,cts,md,toml,yaml,yml,json}";
const HOW_TO_INSTALL =
  "Install it with `pip install .` in a clone of blackbox-auditor, or set `audit.path` to where it is.";

let client;
let log;
let lastRestart = Promise.resolve();

/** The paths to try, best first. A setting is final: another program is never started in its place. */
function candidates(setting) {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const onPath = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  if (!setting) {
    const environments = folders.flatMap((folder) => ENVIRONMENTS.map((name) => path.join(folder, name, SCRIPTS)));
    return [...environments, ...onPath].map((folder) => path.join(folder, PROGRAM));
  }
  const named = setting.replace(/^~(?=[/\\])/, os.homedir).replace(/^\$\{workspaceFolder\}/, ".");
  if (path.isAbsolute(named)) return [named];
  const isBareName = path.basename(named) === named;
  return (isBareName ? onPath : folders).map((folder) => path.join(folder, named));
}

/** Whether the program starts and is ours. macOS and the BSDs have an unrelated `audit` on PATH. */
function isAuditor(program) {
  return new Promise((resolve) => {
    execFile(program, ["--version"], { timeout: 30_000 }, (error, stdout) => {
      if (error && error.code !== "ENOENT") log.info(`Not using ${program}: ${error.message}`);
      resolve(!error && /^audit \d/.test(stdout));
    });
  });
}

async function start() {
  const setting = vscode.workspace.getConfiguration("audit").get("path").trim();
  for (const command of candidates(setting)) {
    if (await isAuditor(command)) {
      log.info(`Using ${command}`);
      const options = { documentSelector: [{ scheme: "file", pattern: FILES }], outputChannel: log };
      client = new LanguageClient("audit", "audit", { command, args: ["lsp"] }, options);
      return client.start();
    }
  }
  const place = setting ? `at "${setting}", which \`audit.path\` names` : "in the workspace's environment or on PATH";
  vscode.window.showErrorMessage(`audit was not found ${place}. ${HOW_TO_INSTALL}`, "Try Again").then((choice) => {
    if (choice) restart();
  });
}

async function stop() {
  const stopping = client;
  client = undefined;
  if (stopping?.isRunning()) await stopping.dispose();
}

/** Restarts wait for each other, so that two servers never run at once. */
function restart() {
  const report = (error) => log.error(error);
  lastRestart = lastRestart.then(stop).catch(report).then(start).catch(report);
  return lastRestart;
}

exports.activate = (context) => {
  log = vscode.window.createOutputChannel("audit", { log: true });
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("audit.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("audit.path") && restart()),
  );
  return restart();
};

exports.deactivate = () => lastRestart.then(stop);
