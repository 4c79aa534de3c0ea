//! Named ports, and the values that follow them.

use crate::support::World;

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
fn a_port_that_is_fixed_in_the_source_is_named() {
    let plain = ("package.json", r#"{"scripts": {"dev": "node server.js"}}"#);
    let cargo = ("Cargo.toml", "[dependencies]\naxum = '0.8'");
    let cases: [(&[(&str, &str)], &str); 4] = [
        (&[plain, ("server.js", "app.listen(3000)")], "port is fixed in its source"),
        (&[("package.json", r#"{"scripts": {"dev": "PORT=4000 node ."}}"#)], "the dev script fixes PORT"),
        (
            &[plain, ("vite.config.js", "proxy: { '/api': 'http://localhost:8000' }")],
            "proxy has a fixed port",
        ),
        (&[cargo, ("src/main.rs", r#"TcpListener::bind("0.0.0.0:3000")"#)], "port is fixed in src/main.rs"),
    ];
    for (files, phrase) in cases {
        let world = World::new();
        world.write_all(files);
        world.assert_told(phrase);
    }
}
