//! Worktrees inside the main checkout, and beside it.

use super::initialised;
use crate::support::World;

#[test]
fn doctor_names_the_tools_that_nesting_breaks_until_each_is_mended() {
    let world = initialised(World::new(), "stack = 'library'");
    let named = || {
        world.sh(&world.main, "git add -A");
        let report = world.treeberth(&["doctor"]).ok();
        ["Express 5", "ESLint 8", "Next.js", "Vite in"].map(|tool| report.contains(tool))
    };
    world.write("package.json", r#"{"devDependencies":{"eslint":"^8.57.0","vite":"latest"}}"#);
    world.write(".eslintrc.json", r#"{"plugins":["react"]}"#);
    world.write("api/package.json", "\u{feff}{\"dependencies\":{\"express\":\"~5.1\"}}");
    world.write("api/server.mjs", "app.get('/', (_, reply) => reply.sendFile(page))");
    world.write("web/package.json", r#"{"dependencies":{"next":"^15.0.0"}}"#);
    assert_eq!(named(), [true, true, false, true]);
    world.write("node_modules/next/package.json", r#"{"version":"15.5.2"}"#);
    assert_eq!(named(), [true; 4]);
    assert!(world.treeberth(&["init"]).run().stderr.contains(r#"worktree.dir = "../shop.worktrees""#));

    world.configure("stack = 'library'\nworktree.dir = '../shop.worktrees'");
    assert_eq!(named(), [false; 4]);

    world.configure("stack = 'library'\nworktree.dir = 'trees'");
    world.write(".eslintrc.json", r#"{"root": true}"#);
    world.write("web/next.config.js", "module.exports = { outputFileTracingRoot: __dirname }");
    world.write("vite.config.js", "export default { server: { watch: { ignored: [resolve('trees/**')] } } }");
    assert_eq!(named(), [false; 4]);
}

#[test]
fn a_worktree_beside_the_checkout_gets_the_local_instructions_as_doctor_advises() {
    let world =
        initialised(World::new(), "worktree.dir = '../shop.worktrees'\nfiles.copy = ['CLAUDE.local.md']");
    world.sh(&world.main, "echo CLAUDE.local.md >>.git/info/exclude; echo Prefer tabs. >CLAUDE.local.md");

    let session = world.client(&world.main, "print", &[]);

    assert_eq!(session.outputs(), [world.root.join("shop.worktrees/demo").to_str().unwrap()]);
    assert!(session.told("main").contains("Prefer tabs."));
}
