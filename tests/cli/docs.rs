//! The `console` blocks of the manual are run, and must print what they show.

use std::fs;

use crate::util::{Dir, root};

/// Runs a line, which may end in `| head -n N`, `| tail -n N` or `> /dev/null`.
fn printed(dir: &Dir, line: &str) -> Vec<String> {
    let arguments = ["slipgauge ", "cargo run --release -- "]
        .iter()
        .find_map(|program| line.strip_prefix(program))
        .unwrap();
    let arguments = arguments.replace(" > /dev/null", " | head -n 0");
    let (arguments, filter) =
        arguments.split_once(" | ").unwrap_or((&arguments, ""));
    let output = dir.run(arguments);
    assert!(output.code < 2, "{line}: {}", output.stderr);
    let mut lines = Vec::from_iter(output.stdout.lines().map(str::to_owned));
    match filter.split_once(" -n ") {
        Some(("head", count)) => lines.truncate(count.parse().unwrap()),
        Some(("tail", count)) => {
            lines =
                lines.split_off(lines.len() - count.parse::<usize>().unwrap())
        }
        _ => assert_eq!(filter, ""),
    }
    lines
}

#[test]
fn the_manual_shows_what_happens() {
    let pages = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages =
        pages.filter(|path| path.extension().is_some_and(|end| end == "md"));
    let mut commands = 0;
    for page in pages.chain([root().join("README.md")]) {
        let dir = Dir::new();
        dir.copy("examples", "examples");
        let text = fs::read_to_string(&page).unwrap();
        let blocks = text
            .split("```console")
            .skip(1)
            .map(|rest| rest.split("\n```").next().unwrap());
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let lines = Vec::from_iter(example.lines());
            assert_eq!(
                printed(&dir, lines[0]),
                lines[1..],
                "{}: {}",
                page.display(),
                lines[0]
            );
            commands += 1;
        }
    }
    assert!(commands >= 8, "only {commands} commands were found");
}
