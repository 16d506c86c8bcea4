//! Reports for a CI server's list of tests: a case for each gate and scenario.

use std::{io, io::Write};

use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use super::{
    contents::{Report, TestCase, TestFault},
    gate::Gate,
    hidden::visible,
};

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let cases = cases(report);
    let count = |fault| {
        cases
            .iter()
            .filter(|case| case.fault == Some(fault))
            .count()
            .to_string()
    };
    let totals = [
        ("name", format!("slipgauge {}", report.command)),
        ("tests", cases.len().to_string()),
        ("failures", count(TestFault::Failure)),
        ("errors", count(TestFault::Error)),
        ("skipped", count(TestFault::Skipped)),
    ];
    let totals = || totals.iter().map(|(name, value)| (*name, &**value));

    let mut xml = Writer::new_with_indent(out, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    // The format's schemas have no `skipped` on the outer element.
    let suites =
        xml.create_element("testsuites").with_attributes(totals().take(4));
    suites.write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals());
        suite
            .write_inner_content(|xml| {
                cases.iter().try_for_each(|case| write_case(case, xml))
            })
            .map(drop)
    })?;
    writeln!(xml.get_mut())
}

fn cases(report: &Report) -> Vec<TestCase> {
    let gate = |gate: &Gate| TestCase {
        group: "gates".to_owned(),
        name: gate.name.to_owned(),
        fault: (!gate.passed).then_some(TestFault::Failure),
        message: gate.message.clone(),
    };
    let mut cases: Vec<_> = report.gates.iter().map(gate).collect();
    cases.extend_from_slice(&report.cases);
    // An empty file is an error to some servers, and a pass would be a lie.
    if cases.is_empty() {
        cases.push(TestCase {
            group: "gates".to_owned(),
            name: "none".to_owned(),
            fault: Some(TestFault::Skipped),
            message: "no gate was set, so nothing could fail".to_owned(),
        });
    }
    cases
}

fn write_case(
    case: &TestCase,
    xml: &mut Writer<&mut dyn Write>,
) -> io::Result<()> {
    let element = xml.create_element("testcase").with_attributes([
        ("classname", &*visible(&format!("slipgauge.{}", case.group))),
        ("name", &*visible(&case.name)),
    ]);
    let Some(fault) = case.fault else {
        return element.write_empty().map(drop);
    };
    // Some servers show the attribute, and GitLab shows only the content.
    let message = visible(&case.message);
    let inner = |xml: &mut Writer<&mut dyn Write>| {
        xml.create_element(fault.element())
            .with_attribute(("message", &*message))
            .write_text_content(BytesText::new(&message))
            .map(drop)
    };
    element.write_inner_content(inner).map(drop)
}
