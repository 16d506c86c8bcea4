//! Reads the route of a rule in ATR's shape.

use serde_json::Value;

use crate::{
    model::quoted,
    rules::{digest::Logic, route::Route},
};

/// In these categories, named conditions do not look into code blocks.
const CATEGORIES_THAT_QUOTE_CODE: [&str; 3] =
    ["context-exfiltration", "privilege-escalation", "skill-compromise"];
/// In these subcategories they do after all, since the code is the threat.
const SUBCATEGORIES_ABOUT_CODE: [&str; 5] = [
    "dangerous-script",
    "skill-instruction-injection",
    "skill-overreach",
    "skill-squatting",
    "weaponized-skill",
];

/// `blocks` has the indexes of the conditions in each entry of the rule's list or map.
pub fn route(rule: &Value, logic: Logic, blocks: &[Vec<usize>]) -> Route {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let is_among = |value: &Value, names: &[&str]| {
        value.as_str().is_some_and(|name| names.contains(&name))
    };
    let tags = &rule["tags"];
    let detection = &rule["detection"];
    let mut route = Route {
        source: text(&rule["agent_source"]["type"]),
        scan_target: text(&tags["scan_target"]),
        skipped: why_skipped(detection),
        suppress_in_code_blocks: tags["suppress_in_code_blocks"] == true,
        ..Route::default()
    };
    match &detection["conditions"] {
        Value::Object(_) => {
            route.blocks = blocks.to_vec();
            route.suppress_by_category =
                is_among(&tags["category"], &CATEGORIES_THAT_QUOTE_CODE)
                    && !is_among(
                        &tags["subcategory"],
                        &SUBCATEGORIES_ABOUT_CODE,
                    );
        }
        Value::Array(list) => {
            // Any other spelling means `all` there.
            let word = &detection["condition"];
            route.needs_all = logic == Logic::Any
                && word.is_string()
                && !is_among(word, &["any", "or"]);
            for (entry, indexes) in list.iter().zip(blocks) {
                if let Some(language) = text(&entry["language"]) {
                    route.languages.extend(
                        indexes.iter().map(|&index| (index, language.clone())),
                    );
                }
            }
        }
        _ => {}
    }
    route
}

fn why_skipped(detection: &Value) -> Option<String> {
    match detection["method"].as_str() {
        None | Some("pattern") => {}
        Some("semantic")
            if detection["semantic"]["fallback_method"] == "pattern" => {}
        Some(method) => {
            return Some(format!("its method is {}", quoted(method)));
        }
    }
    let names = detection["conditions"].as_object()?;
    let word = detection["condition"].as_str()?.trim();
    let is_for_lists = ["any", "all", "or", "and"]
        .iter()
        .any(|known| known.eq_ignore_ascii_case(word));
    (is_for_lists && !names.contains_key(word)).then(|| {
        format!("{} does not join named conditions there", quoted(word))
    })
}
