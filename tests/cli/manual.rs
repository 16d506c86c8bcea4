//! Help, completions and man pages.

use std::fs;

use crate::util::{Dir, Output};

fn subcommands(help: &str) -> Vec<&str> {
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let lines = lines
        .take_while(|line| !line.is_empty())
        .filter(|line| !line.starts_with("   "));
    lines
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect()
}

#[test]
fn every_command_has_an_example_with_real_flags_and_a_man_page() {
    let dir = Dir::new();
    dir.run("man --folder .").expect(0);
    let (mut waiting, mut seen) = (vec!["slipgauge".to_owned()], 0);
    while let Some(command) = waiting.pop() {
        let help = dir
            .run(&format!("{} --help", &command["slipgauge".len()..]))
            .expect(0)
            .stdout;
        waiting.extend(
            subcommands(&help).iter().map(|name| format!("{command} {name}")),
        );
        let (flags, example) = help.split_once("Example: ").expect(&command);
        assert!(example.contains(&command), "{example}");
        let mut used =
            example.split_whitespace().filter(|word| word.starts_with("--"));
        assert!(used.all(|flag| flags.contains(flag)), "{example}");
        assert!(
            dir.read(&format!("{}.1", command.replace(' ', "-")))
                .contains(".SH OPTIONS")
        );
        seen += 1;
    }
    // A command that the help leaves out would still have its page.
    assert_eq!(seen, fs::read_dir(dir.path(".")).unwrap().count());
}

#[cfg(unix)]
#[test]
fn bash_completes_a_flag() {
    let dir = Dir::new();
    let script = dir.run("completions bash").expect(0).stdout
        + "COMP_WORDS=(slipgauge bypass --max-by); COMP_CWORD=2; _slipgauge \
           slipgauge --max-by bypass; echo $COMPREPLY";
    let mut bash = assert_cmd::Command::new("bash");
    assert_eq!(
        Output::of(bash.write_stdin(script)).stdout,
        "--max-bypass-rate\n"
    );
}

#[test]
fn no_color_wins_over_forced_colour() {
    let is_coloured = |no_color: &str| {
        let dir = Dir::new();
        let mut command = dir.command("--help");
        Output::of(
            command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color),
        )
        .stdout
        .contains('\u{1B}')
    };
    assert!(is_coloured("") && !is_coloured("1"));
}

#[test]
fn a_command_that_makes_no_report_refuses_to_write_one() {
    for command in ["completions zsh", "man"] {
        Dir::new().refuses(&format!("{command} --out a.json"), &["--out"]);
    }
}
