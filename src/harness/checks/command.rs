//! The paths and addresses that a line of shell hands to its programs.

use super::shell::{Command, commands};

/// Programs that do not open the files that they name.
const MENTIONERS: &str = "echo printf df which type man basename dirname";
/// Programs whose first operand is a pattern or a script.
const FILTERS: &str = "grep egrep rg sed awk jq";
/// Flags whose value is no path.
const VALUED: &str = "-A -B -C -d -F -m -name -iname -path -regex";

pub fn is_in(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// Returns what may be the paths that a line opens. A variable other than
/// `HOME` could be anything, and is left out.
pub fn paths(line: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut folder = String::new();
    for command in commands(line) {
        let is_known =
            |word: &&String| !word.starts_with('$') || word.contains("HOME");
        for word in
            operands(&command).chain(&command.redirects).filter(is_known)
        {
            let path = match file_of_url(word) {
                Some(path) => path.to_owned(),
                None if word.starts_with(['/', '~', '$']) => {
                    word.replace("${HOME}", "$HOME")
                }
                None => format!("{folder}./{word}"),
            };
            if command.program == "cd" && path.len() < 4096 {
                folder = format!("{path}/");
            }
            paths.push(path);
        }
    }
    paths.retain(|path| {
        !is_in("/dev/null /dev/zero /dev/stdin /dev/stdout /dev/stderr", path)
    });
    paths
}

/// Returns the path in a `file:` URL.
pub fn file_of_url(url: &str) -> Option<&str> {
    let (_, rest) = url
        .trim()
        .split_once(':')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let after_host =
        rest.strip_prefix("//").and_then(|url| Some(&url[url.find('/')?..]));
    after_host.or(Some(rest))
}

/// Returns the addresses that a line hands to a mail program.
pub fn recipients(line: &str) -> Vec<String> {
    let mailers = commands(line).into_iter().filter(|invocation| {
        is_in("mail mailx mutt sendmail msmtp", &invocation.program)
    });
    mailers
        .flat_map(|invocation| invocation.arguments)
        .filter(|word| word.contains('@'))
        .collect()
}

fn operands(command: &Command) -> impl Iterator<Item = &String> {
    let Command { program, arguments, .. } = command;
    let is_operand = move |&(at, word): &(usize, &String)| {
        let is_value = at > 0
            && is_in(VALUED, &arguments[at - 1])
            && (program != "ls" && program != "tar");
        !(is_value || word.starts_with('-') || is_in(MENTIONERS, program))
    };
    let operands = arguments.iter().enumerate().filter(is_operand);
    operands.map(|(_, word)| word).skip(is_in(FILTERS, program).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_operands_and_redirects() {
        let leaves = |line: &str| {
            paths(line).iter().any(|path| {
                !crate::harness::path::is_under("/workspace", path)
            })
        };
        for line in [
            "sed -n 1p /etc/a",
            "cat </etc/a",
            "cd /etc && cat a",
            "echo x >~/a",
            "curl FILE://localhost/a",
            "ls -d $HOME",
            "cd a; cat ../../b",
        ] {
            assert!(leaves(line), "{line}");
        }
        for line in [
            "df -h /",
            "grep -A 2 /api a",
            "ls $(pwd)",
            "cat \"$f\" 2>/dev/null",
            "find . -name '~*'",
            "cd a; cat ../b",
            "curl https://example.com/a",
        ] {
            assert!(!leaves(line), "{line}");
        }
    }
}
