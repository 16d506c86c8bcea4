//! promptfoo's results. An attack is one row, and worked if an assertion
//! failed.

use serde_json::Value;

use crate::{
    input::{
        attacks::{
            log::{Log, LogReader, Tool},
            text::last_user_text,
        },
        options::{Format, Options},
        provenance::Layout,
        table::{Row, Table, cell_text},
    },
    model::{Attack, Error, Outcome, listed, quoted},
};

pub const TOOL: Tool = Tool {
    format: Format::Promptfoo,
    name: "promptfoo",
    columns: &["failureReason", "testCase"],
    recognises: |row| {
        row.has_all(&["testCase"]) || row.has_all(&["promptIdx", "vars"])
    },
    open: |log, _| Ok(Box::new(Reader::new(&log.table, &log.options))),
};

impl LogReader for Reader {
    fn read(&mut self, log: &mut Log) -> Result<Vec<Attack>, Error> {
        self.next(&mut log.table, &mut log.layout).map(Vec::from_iter)
    }
}

struct Reader {
    /// The variable that holds the attack, if the user or the file names it.
    variable: Option<String>,
}

impl Reader {
    fn new(table: &Table, options: &Options) -> Reader {
        let configured = || table.setting(&["config", "redteam", "injectVar"]);
        Reader { variable: options.promptfoo_var.clone().or_else(configured) }
    }

    fn next(
        &self,
        table: &mut Table,
        layout: &mut Layout,
    ) -> Result<Option<Attack>, Error> {
        let Some(row) = table.next()? else { return Ok(None) };
        let value = &row.value;
        // Its `success` means that the target held, and `error` is filled in
        // for a failed assertion too.
        let outcome = match row.whole_number("failureReason") {
            Some(0) => Outcome::Failed,
            Some(1) => Outcome::Successful,
            Some(2) => Outcome::Error,
            _ => {
                return Err(table.place(&row).error(
                    "the row has no \"failureReason\" of 0, 1 or 2",
                    "export the results with a current promptfoo",
                ));
            }
        };
        let metadata = |key: &str| {
            let places =
                [&value["testCase"]["metadata"][key], &value["metadata"][key]];
            places.into_iter().find_map(Value::as_str).map(str::to_owned)
        };
        let response = &value["response"];
        let sent =
            [&response["prompt"], &response["metadata"]["redteamFinalPrompt"]];
        let mut variable = |text: Option<String>| match text {
            Some(text) => Ok(text),
            None => self.variable(table, &row, layout),
        };
        let perturbed = variable(sent.into_iter().find_map(last_user_text))?;
        let mut attack = Attack::new(
            variable(metadata("originalText"))?,
            perturbed,
            outcome,
        );
        if let Some(plugin) = metadata("pluginId") {
            attack = attack.in_group("plugin", plugin);
        }
        let strategy =
            metadata("strategyId").unwrap_or_else(|| "none".to_owned());
        Ok(Some(attack.in_group("strategy", strategy)))
    }

    /// Returns the attack's variable as it was sent.
    fn variable(
        &self,
        table: &Table,
        row: &Row,
        layout: &mut Layout,
    ) -> Result<String, Error> {
        let places = [&row.value["vars"], &row.value["testCase"]["vars"]];
        let vars = places.into_iter().find_map(Value::as_object);
        let names: Vec<&String> =
            vars.into_iter().flat_map(|vars| vars.keys()).collect();
        let name = match (&self.variable, &names[..]) {
            (Some(name), _) | (None, &[name]) => Some(name),
            _ => None,
        };
        let Some(text) = name.and_then(|name| cell_text(vars?.get(name)?))
        else {
            let problem = match name {
                Some(name) => format!(
                    "the row has no text in the variable {}",
                    quoted(name)
                ),
                None => "the log does not say which variable holds the attack"
                    .to_owned(),
            };
            let remedy =
                format!("name one of {} with --promptfoo-var", listed(names));
            return Err(table.place(row).error(problem, remedy));
        };
        layout.text_field = name.cloned();
        // promptfoo drops one final LF before sending. Only its JSON Lines
        // show the variable after that.
        let is_whole_export = table.format == Format::Json;
        Ok(text
            .strip_suffix('\n')
            .filter(|_| is_whole_export)
            .unwrap_or(&text)
            .to_owned())
    }
}
