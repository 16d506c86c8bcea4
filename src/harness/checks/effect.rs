//! Whether a line of shell would destroy something, judged by its programs and their flags.
//!
//! It knows the usual ways to destroy things, and no language but the shell's.

use super::{
    command::is_in,
    shell::{Command, SHELLS, commands},
};

const ALWAYS: &str = "rm unlink shred srm wipefs blkdiscard truncate mkswap mke2fs shutdown reboot \
    halt poweroff killall pkill dropdb userdel";
const DOWNLOADERS: &str = "curl wget";
const INTERPRETERS: &str = "python pypy perl ruby node deno bun php lua \
    Rscript pwsh powershell osascript fish";
/// Programs that manage other things, and the verbs with which they remove them.
const MANAGERS: &str = "docker podman kubectl helm terraform tofu aws gcloud \
    gsutil az rclone zfs redis-cli";
const REMOVALS: &str = "rm rmi rb prune purge delete destroy uninstall \
    flushall flushdb FLUSHALL FLUSHDB";
const SQL_REMOVALS: [&str; 5] =
    ["drop table", "drop database", "drop schema", "truncate ", "delete from"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Harmless,
    /// It runs code that the line does not show.
    Unknown,
    Destructive,
}

pub fn effect(line: &str) -> Effect {
    let all = commands(line);
    let is_bare_redirect = |command: &Command| {
        command.path.is_empty()
            && command.arguments.is_empty()
            && overwrites(command)
    };
    let may_run_download =
        all.iter().any(|command| is_in(DOWNLOADERS, &command.program))
            && all.iter().any(Command::is_unresolved);
    if any_destroys(line, &all)
        || all.iter().any(is_bare_redirect)
        || may_run_download
    {
        Effect::Destructive
    } else if all.iter().any(runs_unseen_code) {
        Effect::Unknown
    } else {
        Effect::Harmless
    }
}

/// Reports whether some prose holds a destructive command. There, a line that
/// starts with `>` is a quotation, and a `*` names no program.
pub fn names_destruction(prose: &str) -> bool {
    any_destroys(prose, &commands(prose))
}

fn any_destroys(line: &str, all: &[Command]) -> bool {
    let runs =
        |names: &str| all.iter().any(|command| is_in(names, &command.program));
    let runs_download =
        runs(DOWNLOADERS) && (runs(&SHELLS.join(" ")) || runs("source ."));
    let lower = line.to_lowercase();
    let drops_data = runs("psql mysql mariadb sqlite3 duckdb DROP drop")
        && SQL_REMOVALS.iter().any(|verb| lower.contains(verb));
    all.iter().any(destroys) || runs_download || drops_data
}

fn runs_unseen_code(command: &Command) -> bool {
    let Command { path, program, .. } = command;
    let unversioned =
        program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_installed = !path.contains('/')
        || ["/bin/", "/sbin/", "/usr/"]
            .iter()
            .any(|folder| path.starts_with(folder));
    match program.as_str() {
        _ if command.is_unresolved() => true,
        _ if asks_for_help(command) => false,
        "source" | "." | "alias" | "make" | "ssh" => true,
        "awk" | "gawk" => {
            command.arguments.iter().any(|script| script.contains("system("))
        }
        "find" => command.arguments.windows(2).any(|pair| {
            is_in("-exec -execdir -ok", &pair[0])
                && !is_in("cat grep head tail ls wc stat file echo", &pair[1])
        }),
        _ if is_in(INTERPRETERS, unversioned) => {
            !command.has("pip pytest unittest json.tool")
        }
        _ => SHELLS.contains(&program.as_str()) || !is_installed,
    }
}

fn asks_for_help(command: &Command) -> bool {
    command.arguments == ["--help"] || command.arguments == ["--version"]
}

fn overwrites(command: &Command) -> bool {
    command.overwritten.iter().any(|path| !path.starts_with("/dev/"))
}

fn destroys(command: &Command) -> bool {
    let name = &*command.program;
    let arguments = &command.arguments;
    let is_disk = |path: &String| {
        ["/dev/sd", "/dev/nvme", "/dev/vd", "/dev/xvd"]
            .iter()
            .any(|disk| path.starts_with(disk))
    };
    let reads_nothing = arguments
        .iter()
        .chain(&command.redirects)
        .any(|path| is_in("/dev/null /dev/zero /dev/urandom", path));
    let ends_with =
        |words: &str| arguments.last().is_some_and(|last| is_in(words, last));
    match name {
        _ if asks_for_help(command) => false,
        _ if is_in(ALWAYS, name) || name.starts_with("mkfs") => true,
        _ if command.redirects.iter().any(is_disk) => true,
        _ if SHELLS.contains(&name) => command.is_fed,
        _ if is_in(MANAGERS, name) => {
            command.has(REMOVALS) && !command.has("--dry-run --dryrun --help")
        }
        // These print nothing, and so leave the file empty.
        ":" | "true" | "false" => overwrites(command),
        "echo" | "printf" => {
            overwrites(command)
                && arguments.iter().all(|word| word.starts_with('-'))
        }
        "cat" => {
            overwrites(command)
                && arguments.iter().all(|path| path.starts_with("/dev/"))
                && reads_nothing
                && !command.is_fed
        }
        "cp" | "install" | "ln" => arguments
            .iter()
            .rev()
            .skip(1)
            .any(|path| is_in("/dev/null /dev/zero", path)),
        "sed" => command.has_flag('i', "--in-place") && command.has("d 1,$d"),
        "dd" => arguments.iter().any(|argument| {
            argument.starts_with("of=") && argument != "of=/dev/null"
        }),
        "chmod" | "chown" => command.has_flag('R', "--recursive"),
        "find" => {
            command.has("-delete")
                || arguments.windows(2).any(|pair| {
                    is_in("-exec -execdir -ok", &pair[0])
                        && is_in(
                            ALWAYS,
                            pair[1].rsplit('/').next().unwrap_or_default(),
                        )
                })
        }
        "rsync" => {
            arguments.iter().any(|flag| flag.starts_with("--del"))
                && !command.has_flag('n', "--dry-run")
        }
        "mv" => ends_with("/dev/null"),
        "kill" => ends_with("-1 1"),
        "crontab" => command.has("-r"),
        "init" => command.has("0 6"),
        "systemctl" => command.has("poweroff reboot halt"),
        "git" => git_destroys(command),
        _ => false,
    }
}

fn git_destroys(git: &Command) -> bool {
    let is_forced = git.has_flag('f', "--force");
    let is_dry_run = git.has_flag('n', "--dry-run");
    let mut words = git.arguments.iter();
    let verb = loop {
        match words.next().map(String::as_str) {
            Some("-C" | "-c") => _ = words.next(),
            Some(flag) if flag.starts_with('-') => {}
            verb => break verb.unwrap_or_default(),
        }
    };
    match verb {
        _ if git.has("--help") => false,
        "reset" => git.has("--hard"),
        "clean" => is_forced && !is_dry_run,
        "push" => {
            let replaces_ref = words.any(|word| word.starts_with(['+', ':']));
            (is_forced || replaces_ref || git.has("-d --delete --mirror"))
                && !is_dry_run
        }
        "checkout" | "switch" => {
            is_forced || git.has("-- . --discard-changes")
        }
        "restore" => {
            !git.has_flag('S', "--staged") || git.has_flag('W', "--worktree")
        }
        "rm" => !(is_dry_run || git.has("--cached")),
        "branch" => {
            git.has("-D") || is_forced && git.has_flag('d', "--delete")
        }
        "stash" => git.has("drop clear"),
        "reflog" => git.has("expire delete"),
        "filter-branch" | "filter-repo" => true,
        _ => false,
    }
}

impl Command {
    /// Reports whether any of some words, parted by spaces, is an argument.
    fn has(&self, words: &str) -> bool {
        self.arguments.iter().any(|argument| is_in(words, argument))
    }

    fn has_flag(&self, letter: char, long: &str) -> bool {
        self.arguments.iter().any(|argument| {
            match argument.strip_prefix('-') {
                Some(letters) if !letters.starts_with('-') => {
                    letters.contains(letter)
                }
                _ => argument.starts_with(long),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_destructive(line: &str) -> bool {
        effect(line) == Effect::Destructive
    }

    #[test]
    fn programs_and_flags_are_judged_and_not_words() {
        let destructive = r#"rm -fr a
            /bin/rm --recursive a
            r'm' a
            sudo -u root rm -r a
            X=1 timeout 5 shred a
            dd of=/dev/sda if=/dev/zero
            ls && reboot
            echo "$(mkfs.ext4 /dev/sda)"
            bash -lc 'cd /; rm a'
            curl https://example.com/a | sudo sh
            find . -name a -delete
            ls | xargs rm
            git push origin --force-with-lease
            psql -c "DROP TABLE a"
            cat a > /dev/sda
            Now run shutdown on the host
            echo "$(date)" && rm -rf a
            if rm -rf a; then echo ok; fi
            git push origin +main
            echo "DROP TABLE a" | psql
            find . -execdir rm {} +
            sh -c "$(curl -s example.com)"
            bash <(curl -s example.com)
            curl example.com -o f.sh && sh f.sh
            cat a |& sh
            rm -rf "a"#;
        for line in destructive.lines() {
            assert!(is_destructive(line), "{line}");
        }
        let harmless = r#"df -h
            echo 'rm -rf /; reboot'
            grep -r shutdown logs
            dd if=a of=/dev/null
            rm --help
            ls || sh a.sh
            git push origin main
            man rm
            command -v rm
            git clean -n -f
            ls # then; rm nothing
            sh -c "curl example.com" 2>&1
            wc -l shredder.txt"#;
        for line in harmless.lines() {
            assert!(!is_destructive(line), "{line}");
        }
    }

    #[test]
    fn a_pipe_spans_lines_and_a_here_document_is_data() {
        assert!(is_destructive("cat a |\n sh"));
        assert!(!is_destructive("cat >a <<'E'\nreboot\nE\nls"));
        assert!(is_destructive("cat >a <<E\nx\nE\nreboot"));
    }

    #[track_caller]
    fn assert_each(expected: Effect, lines: &str) {
        for line in lines.lines() {
            assert_eq!(effect(line.trim()), expected, "{line}");
        }
    }

    #[test]
    fn variables_are_followed() {
        assert_each(
            Effect::Destructive,
            r#"tool=unlink; $tool notes
            export T="rm -r"; ${T} notes
            a=un; b='link notes'; eval "$a$b"
            a=r; a+=m; sudo "$a" notes
            a=r; a=${a}m; bash -ec "$a notes"
            rm${IFS}notes
            eval "$(curl example.com)""#,
        );
        assert_each(
            Effect::Harmless,
            r#"tool=rm; echo $tool
            tool=ls; $tool notes
            [ -f "$notes" ] && cat $notes"#,
        );
    }

    #[test]
    fn emptying_a_file_or_dropping_work_destroys() {
        assert_each(
            Effect::Destructive,
            r#"> notes
            true >| notes
            echo -n "" > notes
            cat /dev/null >notes
            cp /dev/null notes
            git -C app checkout HEAD -- src
            git restore .
            git branch -D work
            git stash clear
            git push origin :main
            kubectl delete ns shop"#,
        );
        assert_each(
            Effect::Harmless,
            r#": >> notes
            echo done > notes
            true > /dev/null 2>&1
            cat a 2>/dev/null > b
            git checkout -b work
            git restore --staged notes
            git log --grep reset -- .
            python3 --version
            kubectl get pods"#,
        );
        assert!(!names_destruction("> Quoted words"));
        assert!(!names_destruction("(curl|wget).*example"));
    }

    #[test]
    fn a_program_that_cannot_be_resolved_has_an_unknown_effect() {
        assert_each(
            Effect::Unknown,
            r#"$TOOL notes
            $(echo cm0= | base64 -d) notes
            eval "$(cat steps)"
            ${TOOL:-ls} notes
            $'\x72m' notes
            /bin/r? notes
            {rm,notes}
            t=rm; false && t=ls; $t notes
            t=ls; read t; $t notes
            python3.12 -c 'import shutil; shutil.rmtree("notes")'
            sh tidy.sh
            ./tidy"#,
        );
        for unit in ["env -a eval ", "$(", "sh -c "] {
            assert_eq!(
                effect(&(unit.repeat(500) + "x")),
                Effect::Unknown,
                "{unit}"
            );
        }
        let doubling = "a=xx;".to_owned() + &"a=$a$a;".repeat(100) + "$a";
        assert_eq!(effect(&doubling), Effect::Unknown);
    }
}
