//! The `console` blocks of the manual are run, and must print what they show.
//! A line of `...` stands for any lines.

use std::fs;

use crate::util::{Dir, root};

fn shows(expected: &[&str], actual: &[&str]) -> bool {
    match (expected, actual) {
        (["...", rest @ ..], _) => {
            (0..=actual.len()).any(|skip| shows(rest, &actual[skip..]))
        }
        ([line, rest @ ..], [own, more @ ..]) => {
            line == own && shows(rest, more)
        }
        _ => expected.is_empty() && actual.is_empty(),
    }
}

#[test]
fn the_manual_shows_what_happens() {
    let pages = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut commands = 0;
    let pages =
        pages.filter(|path| path.extension().is_some_and(|own| own == "md"));
    for page in pages.chain([root().join("README.md")]) {
        let (dir, text) = (Dir::new(), fs::read_to_string(&page).unwrap());
        dir.copy("examples", "examples");
        let blocks = text
            .split("```console")
            .skip(1)
            .map(|rest| rest.split("\n```").next().unwrap());
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let lines: Vec<_> = example.lines().collect();
            let programs = ["slipgauge ", "cargo run --release -- "];
            let output = dir.run(
                programs
                    .iter()
                    .find_map(|program| lines[0].strip_prefix(program))
                    .unwrap(),
            );
            let printed: Vec<_> = output.stdout.lines().collect();
            assert!(
                output.code < 2 && shows(&lines[1..], &printed),
                "{}: `{}` printed:\n{}{}",
                page.display(),
                lines[0],
                output.stdout,
                output.stderr
            );
            commands += 1;
        }
    }
    assert!(commands >= 8, "only {commands} commands were found");
}
