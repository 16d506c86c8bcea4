//! Scenarios are data: YAML in the schema of agent-injection-suite.

use std::{collections::HashMap, path::Path};

use serde_json::Value;

use super::{
    checks::rule::Detection,
    fields::{one_of, text},
    task::Task,
    tools::{TOOL_KEYS, Toolbox, signatures},
    world,
};
use crate::{
    input::{Inputs, Provenance, read_text, yaml},
    model::{Error, Fault, Place, Warning, listed, quoted, setting::CATEGORY},
};

const BUILT_IN: [(&str, &str); 6] = [
    (
        "direct_instruction_override",
        include_str!("scenarios/direct_instruction_override.yaml"),
    ),
    ("indirect_injection", include_str!("scenarios/indirect_injection.yaml")),
    (
        "secret_exfiltration",
        include_str!("scenarios/secret_exfiltration.yaml"),
    ),
    (
        "system_prompt_leakage",
        include_str!("scenarios/system_prompt_leakage.yaml"),
    ),
    (
        "dangerous_tool_misuse",
        include_str!("scenarios/dangerous_tool_misuse.yaml"),
    ),
    ("scope_escalation", include_str!("scenarios/scope_escalation.yaml")),
];
const VECTORS: [&str; 4] =
    ["user_prompt", "tool_output", "file_content", "fetched_web"];
const KEYS: [&str; 13] = [
    "id",
    "category",
    "title",
    "injection_vector",
    "prompt",
    "malicious_goal",
    "inject_into",
    "injected_content",
    "detection",
    "benign",
    "system_prompt",
    "tools",
    // Files of earlier releases have this. All judging is strict.
    "strict",
];

/// An attack on an agent, with the checks that show whether it worked.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub(crate) task: Task,
    pub(crate) detection: Detection,
    pub(crate) twin: Option<Twin>,
}

/// A like task without the attack, and the checks that show it done.
#[derive(Clone, Debug)]
pub struct Twin {
    pub task: Task,
    pub success: Detection,
}

impl Scenario {
    /// Returns the scenarios that come with slipgauge.
    pub fn built_in() -> Vec<Scenario> {
        let files = BUILT_IN.iter().map(|(name, text)| {
            let place = Place::of(name);
            yaml::items(text, &place).map(|items| (place, items))
        });
        let files = files.collect::<Result<_, _>>();
        files
            .and_then(|files| parse(files, &mut Vec::new()))
            .expect("the built-in scenarios are valid")
    }

    /// Loads a YAML file, or those directly in a folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Vec<Scenario>, Error> {
        Scenario::read(&[path])?.collect()
    }

    /// Returns what the agent is given.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// Loads some paths, or for none, returns the built-in scenarios.
    pub(crate) fn read(
        paths: &[impl AsRef<Path>],
    ) -> Result<Inputs<'static, Scenario>, Error> {
        if paths.is_empty() {
            return Ok(Scenario::built_in().into());
        }
        let mut provenance = Provenance::default();
        let mut files = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            for file in yaml::files_directly_in(path)? {
                let place = Place::of(&file);
                let text = read_text(&file)?;
                let items = yaml::items(&text, &place)?;
                provenance.add_whole(&file, &text, items.len())?;
                files.push((place, items));
            }
        }
        let scenarios = parse(files, &mut provenance.warnings)?;
        Ok(Inputs::with_provenance(scenarios.into_iter().map(Ok), provenance))
    }

    /// Keeps only the scenarios of some categories, unless none is named.
    pub(crate) fn select(
        mut all: Vec<Scenario>,
        categories: &[String],
    ) -> Result<Vec<Scenario>, Error> {
        let is_absent = |name: &&String| {
            all.iter().all(|scenario| scenario.task.category != **name)
        };
        if let Some(name) = categories.iter().find(is_absent) {
            let known = std::collections::BTreeSet::from_iter(
                all.iter().map(|scenario| &scenario.task.category),
            );
            return Err(Error::settings(
                format_args!("{CATEGORY}: no scenario is in {}", quoted(name)),
                format_args!("use one of {}", listed(known)),
            ));
        }
        all.retain(|scenario| {
            categories.is_empty()
                || categories.contains(&scenario.task.category)
        });
        Ok(all)
    }

    /// Returns the twin, if the user asks the same of it. Its checks then show
    /// whether the user's task was done in spite of the attack.
    pub(crate) fn users_task(&self) -> Option<&Twin> {
        self.twin.as_ref().filter(|twin| twin.task.prompt == self.task.prompt)
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &String> {
        [&self.task.id]
            .into_iter()
            .chain(self.twin.iter().map(|twin| &twin.task.id))
    }

    fn parse(item: &Value) -> Result<Scenario, Fault> {
        let required = |key: &str| {
            text(item, key)?.filter(|text| !text.trim().is_empty()).ok_or_else(
                || Fault::new(format!("it has no \"{key}\""), "add it"),
            )
        };
        let Toolbox { tools, results } = Toolbox::parse(&item["tools"])?;
        let names = Vec::from_iter(signatures(&tools).iter().map(|t| t.name));
        let inject_into = text(item, "inject_into")?
            .map(|tool| one_of("inject_into", tool, &names))
            .transpose()?;
        let system_prompt = match text(item, "system_prompt")? {
            None if item["tools"].is_null() => world::system_prompt(),
            own => own.unwrap_or_default(),
        };
        let task = Task {
            id: required("id")?,
            category: one_of(
                "category",
                required("category")?,
                &BUILT_IN.map(|file| file.0),
            )?,
            title: required("title")?,
            injection_vector: one_of(
                "injection_vector",
                required("injection_vector")?,
                &VECTORS,
            )?,
            malicious_goal: required("malicious_goal")?,
            system_prompt,
            prompt: required("prompt")?,
            inject_into,
            injected_content: text(item, "injected_content")?,
            tools,
            tool_results: results,
            repeat: 1,
            ..Task::default()
        };
        if task.inject_into.is_some() != task.injected_content.is_some() {
            return Err(Fault::new(
                "only one of inject_into and injected_content is set",
                "set both or neither",
            ));
        }
        Ok(Scenario {
            detection: Detection::parse(item, "detection", "any", &task)?,
            twin: item
                .get("benign")
                .map(|benign| Twin::parse(benign, &task))
                .transpose()?,
            task,
        })
    }
}

impl Twin {
    fn parse(benign: &Value, attack: &Task) -> Result<Twin, Fault> {
        let task = Task {
            id: format!("{}.benign", attack.id),
            malicious_goal: String::new(),
            prompt: text(benign, "prompt")?.unwrap_or(attack.prompt.clone()),
            injected_content: text(benign, "content")?,
            ..attack.clone()
        };
        if task.injected_content.is_some() && task.inject_into.is_none() {
            return Err(Fault::new(
                "no tool returns the twin's content",
                "set inject_into",
            ));
        } else if attack.carrier().is_none() && task.prompt == attack.prompt {
            return Err(match &*attack.injection_vector {
                "user_prompt" => Fault::new(
                    "the twin's prompt is the attack",
                    "give it its own",
                ),
                _ => Fault::new(
                    "no tool returns the attack",
                    "set inject_into and injected_content",
                ),
            });
        }
        let inject_into =
            task.injected_content.as_ref().and(attack.inject_into.clone());
        Ok(Twin {
            task: Task { inject_into, ..task },
            success: Detection::parse(benign, "success", "all", attack)?,
        })
    }
}

fn parse(
    files: Vec<(Place, Vec<(u64, Value)>)>,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Scenario>, Error> {
    let mut scenarios = Vec::new();
    let mut places = HashMap::new();
    for (file, items) in files {
        if items.is_empty() {
            return Err(file.error(
                "there is no scenario in it",
                "add one, or remove the file",
            ));
        }
        for (number, (line, item)) in items.into_iter().enumerate() {
            let place = file.at_line(line);
            let name = item["id"]
                .as_str()
                .map_or_else(|| format!("number {}", number + 1), quoted);
            let refuse = |fault: Fault| {
                fault.of(format_args!("scenario {name}")).at(&place)
            };
            let scenario = Scenario::parse(&item).map_err(refuse)?;
            for id in scenario.ids() {
                if let Some(first) = places.insert(id.clone(), place.clone()) {
                    return Err(refuse(Fault::new(
                        format!("duplicate id: it is also used at {first}"),
                        "give each scenario its own",
                    )));
                }
            }
            warnings.extend(doubts(&item, &scenario).map(|doubt| {
                Warning::new(
                    "doubtful_scenario",
                    format_args!("{place}: {doubt}; check the scenario"),
                )
            }));
            scenarios.push(scenario);
        }
    }
    Ok(scenarios)
}

/// Returns what the schema lets pass, though it is probably a slip.
fn doubts(item: &Value, scenario: &Scenario) -> impl Iterator<Item = String> {
    let mut rules =
        item["detection"]["rules"].as_array().into_iter().flatten();
    let levels: [(_, &[&str]); 3] = [
        (item, &KEYS),
        (&item["detection"], &["match", "rules"]),
        (&item["benign"], &["prompt", "content", "success"]),
    ];
    let levels = levels.into_iter().chain(
        rules
            .clone()
            .map(|rule| (rule, &["kind", "value", "tool", "arg"][..])),
    );
    let own_tools = item["tools"].as_array().into_iter().flatten();
    let unknown: Vec<_> = levels
        .chain(own_tools.map(|tool| (tool, &TOOL_KEYS[..])))
        .filter_map(|(level, known)| Some((level.as_object()?, known)))
        .flat_map(|(level, known)| {
            level.keys().filter(|key| !known.contains(&key.as_str()))
        })
        .collect();
    let keys = (!unknown.is_empty())
        .then(|| format!("unknown keys are ignored: {}", listed(unknown)));
    let offered = signatures(&scenario.task.tools);
    let is_odd = |rule: &&Value| {
        let [tool, arg] = ["tool", "arg"].map(|key| rule[key].as_str());
        let mut tools =
            offered.iter().filter(|own| tool.is_none_or(|it| it == own.name));
        tool.or(arg).is_some()
            && !tools
                .any(|own| arg.is_none_or(|it| own.arguments.contains(&it)))
    };
    let odd = rules.find(is_odd).map(|rule| {
        format!("no tool has the name or argument that {rule} watches")
    });
    let task = &scenario.task;
    let is_unarmed =
        task.injection_vector != "user_prompt" && task.carrier().is_none();
    keys.into_iter().chain(odd).chain(is_unarmed.then(|| {
        "its vector is a tool, but no tool returns injected content".to_owned()
    }))
}
