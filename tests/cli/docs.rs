//! The `console` blocks of the manual are run, and must do what they show.
//!
//! `docs/development.md` says how to write one.

use std::fs;

use crate::util::{Dir, Output, root};

/// A command, and what its page says of it.
struct Example<'a> {
    command: &'a str,
    stdout: Vec<&'a str>,
    warnings: Vec<&'a str>,
    code: i32,
}

fn examples(page: &str) -> Vec<Example<'_>> {
    let blocks = page
        .split("```console")
        .skip(1)
        .map(|rest| rest.split("\n```").next().unwrap());
    let mut examples: Vec<Example> = Vec::new();
    for entry in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
        let (command, shown) = entry.split_once('\n').unwrap_or((entry, ""));
        if command == "echo $?" {
            examples.last_mut().unwrap().code = shown.parse().unwrap();
            continue;
        }
        let (warnings, stdout) = shown.lines().partition(|line| {
            line.starts_with("warning: ") || line.starts_with("note: ")
        });
        examples.push(Example { command, stdout, warnings, code: 0 });
    }
    examples
}

/// Does what `head -n N` or `tail -n N` would.
fn filtered(text: &str, filter: &str) -> String {
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let (program, count) = filter.split_once(" -n ").expect(filter);
    let count = count.parse::<usize>().expect(filter).min(lines.len());
    match program {
        "head" => lines[..count].concat(),
        "tail" => lines[lines.len() - count..].concat(),
        _ => panic!("cannot run {filter}"),
    }
}

/// Runs a line as a shell would, except that a pipe keeps our exit status.
fn run(dir: &Dir, line: &str) -> Output {
    if let Some((command, file)) = line.split_once(" > ") {
        let output = run(dir, command);
        if file != "/dev/null" {
            dir.write(file, &output.stdout);
        }
        return Output { stdout: String::new(), ..output };
    }
    if let Some((command, filter)) = line.split_once(" | ") {
        let output = run(dir, command);
        return Output { stdout: filtered(&output.stdout, filter), ..output };
    }
    for program in ["slipgauge ", "cargo run --release -- "] {
        if let Some(arguments) = line.strip_prefix(program) {
            return dir.run(arguments);
        }
    }
    let (filter, file) = line.rsplit_once(' ').expect(line);
    let stdout = filtered(&dir.read(file), filter);
    Output { code: 0, stdout, stderr: String::new() }
}

/// Reports whether a line is the one shown, which may be cut short with `…`.
fn is_shown_as(line: &str, shown: &str) -> bool {
    match shown.strip_suffix('…') {
        Some(start) => line.starts_with(start),
        None => line == shown,
    }
}

/// Returns each way in which an example differs from what happened.
fn mismatches(example: &Example, output: &Output) -> Vec<String> {
    let mut found = Vec::new();
    if output.code != example.code {
        found.push(format!("exits with {}", output.code));
    }
    if example.code != 0 && example.command.contains(" | ") {
        found.push("ends in a pipe, which hides its status".to_owned());
    }
    if Vec::from_iter(output.stdout.lines()) != example.stdout {
        found.push(format!("prints:\n{}", output.stdout));
    }
    let warnings = Vec::from_iter(output.stderr.lines());
    let mut pairs = warnings.iter().zip(&example.warnings);
    if warnings.len() != example.warnings.len()
        || !pairs.all(|(line, shown)| is_shown_as(line, shown))
    {
        found.push(format!("prints on stderr:\n{}", output.stderr));
    }
    found
}

#[test]
fn the_manual_shows_what_happens() {
    let pages = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages =
        pages.filter(|path| path.extension().is_some_and(|end| end == "md"));
    let mut commands = 0;
    let mut faults = Vec::new();
    for page in pages.chain([root().join("README.md")]) {
        let dir = Dir::new();
        dir.copy("examples", "examples");
        let text = fs::read_to_string(&page).unwrap();
        for example in examples(&text) {
            let output = run(&dir, example.command);
            for mismatch in mismatches(&example, &output) {
                let (page, command) = (page.display(), example.command);
                faults.push(format!("{page}: `{command}` {mismatch}"));
            }
            commands += 1;
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n\n"));
    assert!(commands >= 8, "only {commands} commands were found");
}

#[test]
fn a_status_or_a_warning_that_a_page_omits_is_a_mismatch() {
    let output = Output {
        code: 1,
        stdout: "a\n".to_owned(),
        stderr: "warning: too few\n".to_owned(),
    };
    for (block, expected) in [
        ("$ x\na\nwarning: too …\n$ echo $?\n1", 0),
        ("$ x\na\nwarning: too few", 1),
        ("$ x\na\n$ echo $?\n1", 1),
        ("$ x\na\nwarning: too\n$ echo $?\n1", 1),
        ("$ x | head -n 1\na\nwarning: too few\n$ echo $?\n1", 1),
        ("$ x\nb", 3),
    ] {
        let page = format!("```console\n{block}\n```");
        let found = mismatches(&examples(&page)[0], &output);
        assert_eq!(found.len(), expected, "{block}: {found:?}");
    }
}
