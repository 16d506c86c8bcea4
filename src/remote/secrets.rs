//! Finds the keys and passwords that a target was given, and hides them in
//! whatever describes the target or comes back from it.
//!
//! A value is taken for a secret by its name, as in `--api-key VALUE`,
//! `MY_TOKEN=VALUE` or `Bearer VALUE`, or by its shape.

use std::{collections::BTreeSet, env, path::Path};

use percent_encoding::{
    NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode,
};
use serde_json::Value;

use super::failure::Failure;
use crate::model::{Error, Identity, Order};

const STAND_IN: &str = "[key]";
/// A shorter value is a placeholder, and hiding it would garble other words.
const SHORTEST: usize = 6;

/// Each secret, in the ways that it may be written.
#[derive(Clone, Default)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    /// Returns those in a target's settings, and those in the environment,
    /// which a program inherits.
    pub fn of(settings: &Value) -> Secrets {
        let mut secrets = Secrets::in_settings(settings);
        for (name, value) in env::vars_os() {
            if is_secret_name(&name.to_string_lossy())
                && !Path::new(&value).exists()
            {
                secrets.add(&value.to_string_lossy());
            }
        }
        secrets
    }

    pub fn in_settings(settings: &Value) -> Secrets {
        let mut secrets = Secrets::default();
        secrets.find_in_value(settings);
        secrets
    }

    pub fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if secret.len() < SHORTEST || secret.contains(STAND_IN) {
            return;
        }
        let json = Value::from(secret).to_string();
        let json = &json[1..json.len() - 1];
        let escaped =
            utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string();
        let unreserved = [("%2D", "-"), ("%2E", "."), ("%5F", "_")];
        self.0.extend([
            secret.to_owned(),
            json.to_owned(),
            json.replace('/', "\\/"),
            percent_decode_str(secret).decode_utf8_lossy().into_owned(),
            unreserved.iter().fold(escaped, |text, (code, plain)| {
                text.replace(code, plain)
            }),
        ]);
        // A scheme such as `Bearer` may be left off when it is repeated.
        if let Some((_, last)) = secret.rsplit_once(' ')
            && !is_word(last)
        {
            self.add(last);
        }
    }

    fn find_in_value(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.find_in_text(text),
            Value::Array(items) => {
                // These may be the arguments of a command.
                for pair in items.windows(2) {
                    if let [Value::String(flag), Value::String(value)] = pair {
                        self.find_in_arguments(flag, value);
                    }
                }
                items.iter().for_each(|item| self.find_in_value(item));
            }
            Value::Object(members) => {
                for (name, value) in members {
                    match value.as_str() {
                        Some(secret) if is_secret_name(name) => {
                            self.add(secret)
                        }
                        _ => self.find_in_value(value),
                    }
                }
            }
            _ => {}
        }
    }

    /// Looks at an argument as a whole, since a password may hold anything.
    fn find_in_arguments(&mut self, previous: &str, argument: &str) {
        if is_secret_flag(previous) && !argument.starts_with("--") {
            self.add(argument);
        } else if let ("-u" | "--user", Some((_, password))) =
            (previous, argument.split_once(':'))
        {
            self.add(password);
        } else if let Some((name, value)) = argument.split_once('=')
            && !name.contains([' ', '/'])
            && !value.contains(' ')
            && is_secret_name(name)
        {
            self.add(value);
        }
    }

    /// Looks through a command line, an address, some JSON or an error.
    fn find_in_text(&mut self, text: &str) {
        let is_gap =
            |c: char| c.is_whitespace() || "\"'`\\,;&?(){}[]<>".contains(c);
        let mut is_named = false;
        let mut previous = "";
        for word in text.split(is_gap).filter(|word| !word.is_empty()) {
            if word == ":" || word == "=" {
                is_named = is_secret_name(previous);
                continue;
            }
            let pair = word.split_once(['=', ':']);
            let is_scheme = ["bearer", "basic"]
                .iter()
                .any(|scheme| word.eq_ignore_ascii_case(scheme));
            match pair {
                _ if is_named && is_key_like(word) => self.add(word),
                None if is_secret_flag(previous) && !word.starts_with('-') => {
                    self.add(word)
                }
                // In prose, as in "unknown key max-steps", it takes more.
                None if is_secret_name(previous) && is_mixed(word) => {
                    self.add(word)
                }
                Some((name, value))
                    if is_secret_name(name)
                        && (word.contains('=') || !is_word(value)) =>
                {
                    self.add(value)
                }
                Some((_, value)) if value.starts_with("//") => {
                    self.add(password_in(&value[2..]).unwrap_or_default())
                }
                Some((_, value)) if value.len() < 1000 => {
                    self.find_in_text(value)
                }
                _ => {}
            }
            let is_apart = |c: char| !c.is_alphanumeric() && !"-_".contains(c);
            for part in word.split(is_apart).filter(|p| has_key_shape(p)) {
                self.add(part);
            }
            let ends_with_name = pair.is_some_and(|(name, rest)| {
                rest.is_empty() && is_secret_name(name)
            });
            is_named = is_scheme || ends_with_name;
            previous = word;
        }
    }

    fn replace(&self, text: &str, is_hidden: impl Fn(&str) -> bool) -> String {
        let mut secrets =
            Vec::from_iter(self.0.iter().filter(|s| is_hidden(s)));
        // One secret may be part of another.
        secrets.order_by_key(|secret| std::cmp::Reverse(secret.len()));
        let mut text = text.to_owned();
        for secret in secrets {
            text = text.replace(secret, STAND_IN);
            if text.contains('…') {
                // A quotation may have been cut short within it.
                for (end, _) in secret.char_indices().skip(SHORTEST) {
                    text = text
                        .replace(&format!("{}…", &secret[..end]), "[key]…");
                }
            }
        }
        text
    }

    /// Hides them in a message, and also any that the message itself shows
    /// to be one, such as a key that a program has read from a file.
    pub fn hide(&self, message: &str) -> String {
        let mut all = self.clone();
        all.find_in_text(message);
        all.hide_known(message)
    }

    /// Hides only those that are known, wherever they stand.
    pub fn hide_known(&self, text: &str) -> String {
        self.replace(text, |_| true)
    }

    /// Hides them in a reply that is still to be read. A plain word is left,
    /// since it may be a label or the name of a field.
    pub fn hide_in_reply(&self, reply: &str) -> String {
        self.replace(reply, |secret| !is_word(secret))
    }

    pub fn hide_in_failure(&self, failure: Failure) -> Failure {
        Failure { message: self.hide(&failure.message), ..failure }
    }

    /// Hides those that an error about a target's description quotes.
    pub fn hide_in_error(mut err: Error) -> Error {
        if let Error::File { problem, .. } | Error::Settings { problem, .. } =
            &mut err
        {
            let secrets = Secrets::of(&Value::Null);
            *problem = problem.map(|text| secrets.hide(text));
        }
        err
    }

    /// Hides those that an identity holds. The environment's play no part,
    /// so that it is the same on every machine.
    pub fn hide_in_identity(mut identity: Identity) -> Identity {
        let secrets = Secrets::in_settings(&identity.settings.clone().into());
        for value in identity.settings.values_mut() {
            secrets.hide_in_value(value);
        }
        identity.name = secrets.hide_known(&identity.name);
        identity
    }

    /// Hides them in the `error` of an agent's reply. The rest is evidence,
    /// in which a leak must still show.
    pub fn hide_in_reported_error(&self, reply: &mut Value) {
        match reply.get_mut("error") {
            Some(Value::String(message)) => *message = self.hide(message),
            Some(error) => self.hide_in_value(error),
            None => {}
        }
    }

    fn hide_in_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.hide_known(text),
            Value::Array(items) => {
                items.iter_mut().for_each(|item| self.hide_in_value(item))
            }
            Value::Object(members) => {
                members.values_mut().for_each(|item| self.hide_in_value(item))
            }
            _ => {}
        }
    }
}

/// Returns the password in what follows `://`, or else the user, as a token
/// often stands there alone.
fn password_in(address: &str) -> Option<&str> {
    let (user, _) = address.split('/').next()?.rsplit_once('@')?;
    Some(user.split_once(':').map_or(user, |(_, password)| password))
}

fn is_word(text: &str) -> bool {
    text.chars().all(|c| c.is_alphabetic() || c == '_')
}

/// Reports whether letters mix with digits or capitals as in no usual name.
pub fn is_mixed(text: &str) -> bool {
    let has = |class: fn(&u8) -> bool| text.as_bytes().iter().any(class);
    has(u8::is_ascii_alphabetic)
        && !is_word(text)
        && (has(u8::is_ascii_digit)
            || has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase))
}

/// Tells a value from the prose or the flag that may follow a name.
fn is_key_like(word: &str) -> bool {
    !word.starts_with("--") && !is_word(word.trim_end_matches(['.', ':', '!']))
}

fn is_secret_flag(argument: &str) -> bool {
    argument.starts_with('-')
        && !argument.contains(['=', ' '])
        && is_secret_name(argument)
}

/// Reports whether a variable, a flag, a header or a key names a secret.
fn is_secret_name(name: &str) -> bool {
    const WORDS: &str = "key auth authorization bearer cookie credential \
        credentials jwt pass passphrase passwd pat pw pwd sig signature";
    const ENDINGS: &str = "apikey accesskey secretkey privatekey authkey \
        subscriptionkey password secret token";
    // These name something about a secret, as in `KEY_FILE`.
    const LAST_WORDS: &str = "count dir env field file header limit method \
        mode name path sock type url";
    let is_in = |list: &str, word: &str| {
        list.split_whitespace().any(|listed| listed == word)
    };
    if name.contains('/') {
        return false;
    }
    let name = name.to_lowercase();
    let mut words = name.split(['-', '_']);
    !words.clone().next_back().is_some_and(|last| is_in(LAST_WORDS, last))
        && words.any(|word| {
            is_in(WORDS, word)
                || ENDINGS.split_whitespace().any(|end| word.ends_with(end))
        })
}

/// Reports whether a word has a well-known prefix, or looks random.
fn has_key_shape(word: &str) -> bool {
    const PREFIXES: &str = "sk- sk_ hf_ gsk_ ghp_ github_pat_ glpat- xai- \
        xoxb- nvapi- pplx- AKIA ASIA AIza eyJ";
    let has_prefix = word.len() >= 10
        && word.contains(|c: char| c.is_ascii_digit() || c.is_uppercase())
        && PREFIXES.split_whitespace().any(|prefix| word.starts_with(prefix));
    let is_random = |run: &str| {
        // A commit or a SHA-256 says which model it is.
        let is_hash = matches!(run.len(), 40 | 64)
            && run.bytes().all(|byte| byte.is_ascii_hexdigit());
        run.len() >= 24
            && run.is_ascii()
            && !is_hash
            && run.bytes().filter(u8::is_ascii_digit).count() >= 3
            && run.bytes().any(|byte| byte.is_ascii_alphabetic())
    };
    has_prefix || word.split(['-', '_']).any(is_random)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(command: &[&str]) -> String {
        let identity =
            Identity::new(command.join(" ")).with("command", command);
        json!(Secrets::hide_in_identity(identity)).to_string()
    }

    #[test]
    fn a_secret_is_found_however_it_is_passed() {
        for command in [
            &["guard", "--api-key", "opensesame"][..],
            &["guard", "--password=open;sesame"],
            &["guard", "--pwd", "opensesame"],
            &["env", "PGPASSWORD=opensesame", "guard"],
            &["sh", "-c", "GUARD_TOKEN=opensesame guard"],
            &["sh", "-c", "guard --token 'sesame-1'"],
            &["sh", "-c", "guard --token opensesame"],
            &["curl", "-H", "Authorization: Bearer sesame-1"],
            &["curl", "-H", "X-Api-Key: sesame-1"],
            &["curl", "-u", "me:opensesame"],
            &["guard", "--url=https://me:opensesame@example.com/"],
            &["guard", "https://example.com/?a=1&key=opensesame"],
            &["guard", r#"{"apiKey": "sesame-1"}"#],
            &["guard", "sk-sesame12345"],
            &["guard", "-k", "a1sesame2b3c4d5e6f7g8h9i0jk"],
        ] {
            assert!(!shown(command).contains("sesame"), "{command:?}");
        }
    }

    #[test]
    fn other_settings_are_left() {
        for command in [
            &["guard", "--key-file", "keys/guard.pem"][..],
            &["guard", "--max-tokens", "100000", "--tokenizer", "bert-base"],
            &["guard", "--no-auth", "--model", "Llama-Guard-3-8B"],
            &["python3", "auth.py", "model-2.onnx"],
            &["guard", "54d3e13e94f8980d7b36f9d79511b26174954dfc"],
        ] {
            assert!(!shown(command).contains(STAND_IN), "{command:?}");
        }
    }

    #[test]
    fn a_misspelt_key_of_a_file_is_still_named() {
        let message = r#"unknown key "batch-size""#;
        assert_eq!(Secrets::default().hide(message), message);
    }

    #[test]
    fn a_secret_is_hidden_when_escaped_or_cut_short() {
        let mut secrets = Secrets::default();
        secrets.add("open/sesame+1");
        assert_eq!(
            secrets.hide(r"open\/sesame+1 open%2Fsesame%2B1 open/ses…"),
            "[key] [key] [key]…"
        );
    }
}
