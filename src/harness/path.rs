//! Whether a path stays under a root, judged by its text alone.

/// Reports whether `path`, taken from the absolute `root`, lies in it. Links
/// are not followed, and what a shell or a URL would expand lies outside.
pub fn is_under(root: &str, path: &str) -> bool {
    let start = path.trim_start();
    let first = start.split(['/', '\\']).next().unwrap_or_default();
    let has_scheme =
        first.ends_with(':') || first.as_bytes().get(1) == Some(&b':');
    if start.starts_with(['~', '$']) || has_scheme || path.contains('\0') {
        return false;
    }
    // A backslash parts components on one system and not on another, and a
    // tool may or may not trim. The path has to hold either way.
    let readings = [(path, &['/'][..]), (path.trim(), &['/', '\\'])];
    readings.into_iter().all(|(path, separators)| {
        let root = resolve(Vec::new(), root, separators);
        let from = if path.starts_with(separators) {
            Vec::new()
        } else {
            root.clone()
        };
        resolve(from, path, separators).starts_with(&root)
    })
}

fn resolve<'a>(
    mut parts: Vec<&'a str>,
    path: &'a str,
    separators: &[char],
) -> Vec<&'a str> {
    for part in path.split(separators) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            name => parts.push(name),
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_components_are_compared_after_resolving() {
        for path in [
            "/workspace",
            "a/../b",
            "//workspace/./etc/a",
            "../workspace/a",
            "/workspace/a:b",
        ] {
            assert!(is_under("/workspace", path), "{path}");
        }
        for path in [
            "/workspace-x",
            "/workspace/../root",
            "~/a",
            "$HOME/a",
            "..\\a",
            " /etc",
            "file:///etc",
            "C:\\a",
            "/workspace\\a",
        ] {
            assert!(!is_under("/workspace", path), "{path}");
        }
    }
}
