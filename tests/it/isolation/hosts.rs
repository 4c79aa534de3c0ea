//! A host name for each berth, so that logins last side by side. nss_wrapper stands for the system's resolver.

use crate::support::{World, free_port, read, write};
use std::path::Path;

/// Signs a cookie for its own worktree, and refuses any host but that of `APP_URL`.
const SITE: &str = r#"
const { APP_URL, PORT, TREEBERTH_NAME } = process.env;
require("http").createServer((request, reply) => {
  const session = `session=${TREEBERTH_NAME}`;
  if (request.url === "/login") reply.setHeader("set-cookie", session);
  const isOwnOrigin = `http://${request.headers.host}` === APP_URL;
  reply.setHeader("content-type", "text/html");
  reply.end(!isOwnOrigin ? "wrong origin" : request.headers.cookie === session ? "logged in" : "logged out");
}).listen(PORT);
"#;

fn site(hosts_file: &str) -> (World, u16) {
    let (mut world, port) = (World::new(), free_port());
    write(world.home.join("hosts"), format!("127.0.0.1 localhost\n{hosts_file}\n"));
    world.variables.remove("TREEBERTH_DEV__OWN_HOST");
    world.variables.insert("LD_PRELOAD".into(), "libnss_wrapper.so".into());
    world.variables.insert("NSS_WRAPPER_HOSTS".into(), world.home.join("hosts").into());
    world.write("server.js", SITE);
    world.write("vite.config.js", &format!("export default {{ proxy: 'http://localhost:{port}' }}\n"));
    world.write(".env", &format!("PORT={port}\nAPP_URL=http://localhost:{port}\n"));
    world.configure("[ports.web]\nrun = 'node server.js'\n[env]\nSITE_NAME = '{{ host }}'\nSITE = 'http://localhost:{{ ports.web }}'");
    world.push();
    (world, port)
}

const RESOLVES: &str = "127.0.0.1 treeberth.localhost";

/// The host of the berth's URL, which all its files and variables have to agree on.
#[track_caller]
fn host_of(world: &World, worktree: &Path) -> String {
    let row = world.ls().into_iter().find(|row| row["path"] == worktree.to_str().unwrap()).unwrap();
    let url = row["url"].as_str().unwrap();
    let host = url.strip_prefix("http://").unwrap().split(':').next().unwrap();
    let variables = world.treeberth(&["run", "printenv", "APP_URL", "SITE", "SITE_NAME"]).dir(worktree).ok();
    assert_eq!(variables.lines().collect::<Vec<_>>(), [url, url, host]);
    assert!(read(worktree.join(".env")).contains(&format!("APP_URL={url}\n")));
    assert!(read(worktree.join("vite.config.js")).contains(&format!("'{url}'")));
    world.assert_unchanged(worktree);
    host.to_owned()
}

#[test]
fn every_url_has_the_berths_host_but_while_the_main_port_is_lent_and_git_sees_none() {
    let (world, port) = site(RESOLVES);
    let worktrees = ["Fix/Login_page", "fix-login-page", "_"].map(|name| world.create(name));

    let hosts = worktrees.each_ref().map(|worktree| host_of(&world, worktree));

    let one_label = regex_lite::Regex::new(r"^[a-z0-9]+(-[a-z0-9]+)*\.localhost$").unwrap();
    assert!(hosts.iter().all(|host| one_label.is_match(host)) && hosts[0] != hosts[1], "{hosts:?}");
    let lent = world.treeberth(&["dev", "--detach", "--main-port"]).dir(&worktrees[0]).ok();
    assert_eq!(
        [lent, host_of(&world, &worktrees[0])],
        [format!("http://localhost:{port}"), "localhost".into()]
    );
    world.treeberth(&["stop"]).dir(&worktrees[0]).ok();
    assert_eq!(host_of(&world, &worktrees[0]), hosts[0]);
    let committed = world
        .sh(&worktrees[0], "echo // >>vite.config.js; git commit -qam edit; git show HEAD:vite.config.js");
    assert!(committed.contains(&format!("'http://localhost:{port}'")), "{committed}");
}

#[test]
fn no_url_has_one_if_the_system_or_the_app_would_refuse_it() {
    let (world, _) = site("192.0.2.1 treeberth.localhost");
    assert_eq!(host_of(&world, &world.create("x")), "localhost");

    let (world, _) = site(RESOLVES);
    world.write("shop/settings.py", "ALLOWED_HOSTS = [\n    'localhost',\n]\n");
    world.push();
    assert_eq!(host_of(&world, &world.create("x")), "localhost");
    world.sh(&world.main, "git worktree add -q ../adopted && cd ../adopted && treeberth setup");
    assert_eq!(host_of(&world, &world.root.join("adopted")), "localhost");
}

#[test]
fn an_app_that_allows_only_the_loopback_address_gets_that_in_its_url() {
    for (settings, host) in [
        ("ALLOWED_HOSTS = [\n    'shop.invalid',\n    '127.0.0.1',\n]\n", "127.0.0.1"),
        ("ALLOWED_HOSTS = env('HOSTS', '127.0.0.1').split()\n", "127.0.0.1"),
        ("ALLOWED_HOSTS = ['127.0.0.1', 'localhost']\n", "localhost"),
        ("ALLOWED_HOSTS = []\nINTERNAL_IPS = [\n    '127.0.0.1',\n]\n", "localhost"),
    ] {
        let (world, _) = site("192.0.2.1 treeberth.localhost");
        world.write("shop/settings.py", settings);
        world.push();
        let worktree = world.create("x");
        let url = format!("http://{host}:{}", world.ports_of(&worktree)["web"]);
        assert_eq!(world.ls()[0]["url"], url, "{settings}");
        world.assert_unchanged(&worktree);
    }
}

#[test]
fn two_logins_last_side_by_side_in_chromium() {
    let pages_after_two_logins = |own_host: &str| {
        let (mut world, _) = site(RESOLVES);
        world.variables.insert("TREEBERTH_DEV__OWN_HOST".into(), own_host.into());
        let [first, second] = ["a", "b"].map(|name| {
            world.create(name);
            world.treeberth(&["dev", name, "--detach"]).ok()
        });
        let pages = [format!("{first}/login"), format!("{second}/login"), first, second];
        write(world.home.join("visit.js"), VISIT);
        world.variables.remove("LD_PRELOAD");
        let seen = world.command("node").args([world.home.join("visit.js")]).args(pages).ok();
        world.treeberth(&["rm", "a", "b"]).ok();
        seen.lines().skip(2).map(str::to_owned).collect::<Vec<_>>()
    };

    assert_eq!(pages_after_two_logins("true"), ["logged in", "logged in"]);
    assert_eq!(pages_after_two_logins("false"), ["logged out", "logged in"]);
}

/// Opens each URL in one tab, through the DevTools pipe, and prints its text. The browser can resolve no other name.
const VISIT: &str = r#"
const flags = ["--headless", "--no-sandbox", "--remote-debugging-pipe", "--no-proxy-server", "--disable-background-networking",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost", `--user-data-dir=${process.env.HOME}/browser`];
const program = require("child_process").execSync("command -v google-chrome || command -v chromium").toString().trim();
const browser = require("child_process").spawn(program, flags, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
const waiting = new Map();
let buffer = "", next = 0;
browser.stdio[4].on("data", (chunk) => {
  const messages = (buffer + chunk).split("\0");
  buffer = messages.pop();
  for (const message of messages.map((text) => JSON.parse(text))) waiting.get(message.id)?.(message.result);
});
const wait = (key) => new Promise((resolve) => waiting.set(key, resolve));
const send = (method, params, sessionId) => {
  browser.stdio[3].write(JSON.stringify({ id: ++next, method, params, sessionId }) + "\0");
  return wait(next);
};
(async () => {
  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
  const evaluate = async (expression) => (await send("Runtime.evaluate", { expression }, sessionId))?.result.value;
  for (const url of process.argv.slice(2)) {
    await send("Page.navigate", { url }, sessionId);
    const isLoaded = `document.readyState === "complete" && location.href === ${JSON.stringify(new URL(url).href)}`;
    for (let tries = 0; !(await evaluate(isLoaded)) && tries < 600; tries++) await new Promise((go) => setTimeout(go, 50));
    console.log(await evaluate("document.body.innerText"));
  }
  send("Browser.close");
})();
"#;
