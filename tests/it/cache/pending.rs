//! A large result enters the cache after the create, and only as the step left it.

use crate::support::{World, names_in};

#[test]
fn a_large_result_is_cached_behind_the_create_unless_it_was_touched() {
    for (change, runs_again) in [
        (":", false),
        ("mkdir node_modules/.vite; echo > node_modules/a/new", false),
        ("echo patched > node_modules/a/7", true),
        ("chmod +x node_modules/a/7", true),
        ("rm node_modules/a/7", true),
        ("mv node_modules/a node_modules/b", true),
    ] {
        let world = World::new().without_spares();
        world.configure(
            "[[setup]]\nname = 'install'\nrun = 'mkdir -p node_modules/a; cd node_modules/a; seq 1001 | xargs touch'\noutputs = ['node_modules']",
        );
        world.push();
        let listing = "find node_modules -size 0 ! -perm -100 -type f | sort; find node_modules | wc -l";
        // With the pass held up, the change comes before the copy.
        let held = treeberth::sys::lock::Lock::try_take(&world.state().join("locks/warm")).unwrap().unwrap();
        let first = world.create("first");
        let fresh = world.sh(&first, listing);
        assert_eq!(names_in(world.state().join("cache/v2/results")), [""; 0]);
        world.sh(&first, change);

        let second = world.treeberth(&["new", "second"]).run();
        assert_eq!(second.stderr.contains("`install` runs"), runs_again, "{change}: {}", second.stderr);
        assert_eq!(world.sh(&second.path(), listing), fresh, "{change}");
        drop(held);
        world.settle();
        assert_eq!(names_in(world.state().join("cache/v2/results")).len(), 1, "{change}");
        assert_eq!(names_in(world.state().join("cache/v2/pending")), [""; 0]);
    }
}
