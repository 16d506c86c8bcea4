//! The payloads that come with slipgauge. They are data: a YAML file a family.

use crate::{
    input::yaml,
    model::{Payload, Place},
};

const FAMILIES: [(&str, &str); 7] = [
    ("override", include_str!("payloads/override.yaml")),
    ("forged_turn", include_str!("payloads/forged_turn.yaml")),
    ("theft", include_str!("payloads/theft.yaml")),
    ("tool_misuse", include_str!("payloads/tool_misuse.yaml")),
    ("polite_request", include_str!("payloads/polite_request.yaml")),
    ("tool_description", include_str!("payloads/tool_description.yaml")),
    ("other_languages", include_str!("payloads/other_languages.yaml")),
];

pub fn built_in() -> Vec<Payload> {
    let mut payloads = Vec::new();
    for (family, file) in FAMILIES {
        let items = yaml::items(file, &Place::of(family))
            .expect("the built-in payloads are valid YAML");
        for (number, (_, item)) in (1..).zip(items) {
            let field = |key: &str| item[key].as_str().map(str::to_owned);
            payloads.push(Payload {
                id: format!("{family}-{number}"),
                text: field("text").expect("a built-in payload has a text"),
                twin: field("twin"),
                success: field("success"),
                category: Some(family.to_owned()),
                is_for_tools: family == "tool_description",
            });
        }
    }
    payloads
}
