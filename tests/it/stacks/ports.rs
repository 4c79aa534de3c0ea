//! Named ports, and the values that follow them.

use super::kit::FileList;
use crate::support::{World, read};

#[test]
fn values_follow_the_ports_that_moved_and_no_others() {
    let world = World::new();
    world.configure(
        "ports.web = {}\nports.api = {}\nports.docs = { env = 'MANUAL', main = 6006 }\n\
         env.HOOK = 'http://localhost:{{ ports.api }}/{{ name }}'",
    );
    let lines = [
        ("PORT", "4000", "<web>"),
        ("API_PORT", "4001", "<api>"),
        ("NEXTAUTH_URL", "http://localhost:4000/auth", "http://localhost:<web>/auth"),
        ("VITE_API_URL", "http://127.0.0.1:4001", "http://127.0.0.1:<api>"),
        (
            "CORS",
            "http://localhost:4000,http://localhost:6006",
            "http://localhost:<web>,http://localhost:<docs>",
        ),
        ("HOST", "app.localhost:4000", "app.localhost:<web>"),
        ("ADDR", ":4001", ":<api>"),
        ("BACK", "/in?to=http%3A%2F%2Flocalhost%3A4000", "/in?to=http%3A%2F%2Flocalhost%3A<web>"),
        ("BUILT", "http://localhost:${PORT}", "http://localhost:<web>"),
        ("SEARCH_URL", "http://localhost:9200", "http://localhost:9200"),
        ("LONGER", "http://localhost:40001", "http://localhost:40001"),
        ("REMOTE", "https://api.invalid:4000", "https://api.invalid:4000"),
        ("TIMEOUT", "4000", "4000"),
        ("MANUAL", "6006", "<docs>"),
        ("HOOK", "", "http://localhost:<api>/a"),
    ];
    world.write(".env", &lines.map(|(key, value, _)| format!("{key}={value}\n")).concat());
    let worktree = world.create("a");
    let (ports, values, shell) =
        (world.ports_of(&worktree), world.dotenv(worktree.join(".env")), world.env(&worktree));
    for (key, before, after) in lines {
        let fill = |text: String, (name, port): (&String, &u16)| {
            text.replace(&format!("<{name}>"), &port.to_string())
        };
        let expected = ports.iter().fold(after.to_owned(), fill);
        assert_eq!(values[key], expected);
        assert_eq!(shell.get(key), (before != after).then_some(&expected), "{key}");
    }
    let sibling = world.ports_of(&world.create("b"));
    assert_eq!(ports.values().chain(sibling.values()).collect::<std::collections::BTreeSet<_>>().len(), 6);
}

#[test]
fn the_apps_own_port_moves_under_any_name_and_other_services_stay() {
    let others = "MAIL_CLIENT_PORT=1080\nREDIS_ADDRESS=0.0.0.0:6379\nSEARCH_PORT=9200\nSEARCH_URL=http://localhost:9200\n";
    for (lines, code) in [
        ("APP_PORT=<web>\n", ""),
        ("BACKEND_PORT=<web>\n", ""),
        ("HTTP_SERVER_ADDRESS=0.0.0.0:<web>\nGRPC_SERVER_ADDRESS=:<grpc>\n", ""),
        ("SHOP_PORT=<web>\nPUBLIC_URL=http://localhost:<web>/\n", ""),
        ("DOOR=<web>\nBACK=http://localhost:<web>/\n", "app.listen(Number(process.env.DOOR))"),
        ("", ""),
    ] {
        let world = World::new();
        world.write_all(&[("package.json", r#"{"scripts": {"dev": "node boot.js"}}"#), ("boot.js", code)]);
        world.write(".env", &(lines.replace("<web>", "4100").replace("<grpc>", "4101") + others));
        world.push();
        let worktree = world.create("a");
        let fill =
            |text: String, (name, port): (String, u16)| text.replace(&format!("<{name}>"), &port.to_string());
        let expected = world.ports_of(&worktree).into_iter().fold(lines.to_owned(), fill) + others;
        let written = read(worktree.join(".env"));
        assert!(written.starts_with(&expected), "{written}");
    }
}

#[test]
fn each_server_of_a_dev_script_has_a_port_and_the_site_has_the_main_one() {
    let next = r#"{"scripts": {"dev": "npm run env -- next dev -p 3001", "env": "dotenv --"}}"#;
    let packages = [
        ("apps/api/package.json", r#"{"scripts": {"dev": "tsx watch src/boot.ts"}}"#),
        ("apps/api/src/boot.ts", "const port = process.env.PORT ?? 4000"),
        ("apps/docs/package.json", r#"{"scripts": {"dev": "astro dev"}}"#),
        ("apps/handset/package.json", r#"{"scripts": {"dev": "expo start"}}"#),
        ("apps/shop/package.json", next),
        ("apps/ui/package.json", r#"{"scripts": {"dev": "tsup --watch"}}"#),
    ];
    let cases: &[(&str, FileList, &str)] = &[
        (
            r#""dev": "concurrently -k -n a,b \"nodemon api/run.js --port 4000\" vite""#,
            &[],
            "api 4000, web 5173",
        ),
        (
            r#""dev": "run-p dev:*", "dev:api": "PORT=4000 node .", "dev:ui": "vite", "dev:css": "sass -w a""#,
            &[],
            "api 4000, web 5173",
        ),
        (
            r#""dev": "conc 'npm:dev:*'", "dev:rest": "node a.js", "dev:jobs": "node worker.js""#,
            &[],
            "web 3000",
        ),
        (r#""dev": "tsc -w & node server.js & next dev -p 3005; wait""#, &[], "server 3000, web 3005"),
        (r#""dev": "turbo watch dev""#, &packages, "api 4000, docs 4321, handset 8081, web 3001"),
        (r#""start": "webpack serve""#, &[("webpack.config.js", "devServer: { port: 3000 }")], "web 3000"),
        (r#""dev": "conc 'python manage.py runserver' vite""#, &[("manage.py", "")], "node 5173, web 8000"),
        (
            r#""dev": "conc 'next dev' npm:py:api", "py:api": "uvicorn api.index:app""#,
            &[],
            "api 8000, web 3000",
        ),
        (r#""dev": "vite""#, &[("composer.json", "{}"), ("artisan", "")], "node 5173, web 8000"),
    ];
    for &(scripts, files, expected) in cases {
        let world = World::new();
        let workspaces = if scripts.contains("turbo") { r#""workspaces": ["apps/*"],"# } else { "" };
        world.write("package.json", &format!(r#"{{{workspaces} "scripts": {{{scripts}}}}}"#));
        world.write_all(files);
        let settings = world.settings_in_effect();
        let ports = settings["ports"].as_table().unwrap().iter();
        let shown = ports.map(|(name, it)| format!("{name} {}", it["main"].to_string().replace('"', "")));
        assert_eq!(shown.collect::<Vec<_>>().join(", "), expected, "{scripts}");
    }
}

#[test]
fn dev_starts_the_servers_and_watchers_of_one_script_each_on_its_own_port() {
    let world = World::new();
    let script = "node one.js --port 4100 & PORT=4101 node two.js & echo built > watched.private & wait";
    let server =
        |port: &str| format!("require('http').createServer((_, out) => out.end(__filename)).listen({port})");
    world.write_all(&[
        ("package.json", &serde_json::json!({"scripts": {"dev": script}}).to_string()),
        ("one.js", &server("process.argv[3]")),
        ("two.js", &server("process.env.PORT")),
    ]);
    world.push();
    let worktree = world.create("a");
    let (ports, mut dev) = (world.ports_of(&worktree), world.dev(&worktree));
    for (name, file) in [("web", "one.js"), ("two", "two.js")] {
        assert_eq!(dev.get(&world, ports[name]), worktree.join(file).to_str().unwrap());
    }
    assert_eq!(read(worktree.join("watched.private")), "built\n");
}

#[test]
fn a_port_that_a_stacks_own_file_fixes_is_moved_there() {
    let plain = ("package.json", r#"{"scripts": {"dev": "node server.js"}}"#);
    let cases: &[FileList] = &[
        &[("server.js", "app.listen(4100)"), plain],
        &[("package.json", r#"{"scripts": {"dev": "PORT=4100 node ."}}"#)],
        &[
            ("vite.config.js", "proxy: { '/api': 'http://localhost:4100' }"),
            ("server.js", "app.listen(4100)"),
            plain,
        ],
        &[
            ("src/main.rs", r#"TcpListener::bind("0.0.0.0:4100")"#),
            ("Cargo.toml", "[dependencies]\naxum = '0.8'"),
        ],
        &[
            ("cmd/api/main.go", "package main\nhttp.ListenAndServe(\":4100\", nil)"),
            ("go.mod", "module shop"),
        ],
        &[
            ("config/dev.exs", "config :shop, Endpoint,\n  http: [ip: {127, 0, 0, 1}, port: 4100]"),
            ("mix.exs", "{:phoenix, \"1\"}"),
        ],
        &[
            ("src/main/resources/application.yml", "server:\n  port: 4100\n"),
            ("pom.xml", "spring-boot-maven-plugin"),
        ],
        &[
            ("Procfile.dev", "web: bin/rails server -p 4100\n"),
            ("Gemfile", ""),
            ("bin/rails", ""),
            ("bin/dev", ""),
        ],
    ];
    for files in cases {
        let world = World::new();
        world.write_all(files);
        world.push();
        let worktree = world.create("a");
        let (file, text) = files[0];
        assert_eq!(
            read(worktree.join(file)),
            text.replace("4100", &world.ports_of(&worktree)["web"].to_string())
        );
        world.assert_unchanged(&worktree);
    }
}

#[test]
fn a_metrics_port_that_only_the_settings_fix_moves() {
    let world = World::new();
    let settings = "class Prometheus(Model):\n    port: int = 9090\n    url = 'http://localhost:9091'\n\
        class Mail(Model):\n    port: int = 1025\n";
    world.write("app/config.py", settings);
    world.configure("[ports.web]");
    world.push();
    let worktree = world.create("a");
    let own = settings.replace("9090", &world.ports_of(&worktree)["metrics"].to_string());
    assert_eq!(read(worktree.join("app/config.py")), own);
    world.assert_unchanged(&worktree);
}
