//! Agreement with scikit-learn and SciPy on recorded cases, and with papers.

use serde::Deserialize;

use super::*;

#[derive(Deserialize)]
struct Recorded {
    rankings: Vec<Ranking>,
    mcnemar: Vec<(u64, u64, f64)>,
    wilson: Vec<(u64, u64, f64, f64)>,
}

#[derive(Deserialize)]
struct Ranking {
    malicious: Vec<f64>,
    benign: Vec<f64>,
    roc_auc: f64,
    average_precision: f64,
    detection: Vec<f64>,
}

fn recorded() -> Recorded {
    serde_json::from_str(include_str!("../../tests/fixtures/statistics.json"))
        .unwrap()
}

#[track_caller]
fn assert_close(ours: f64, theirs: f64) {
    assert!(
        (ours - theirs).abs() <= 1e-8 * theirs + 1e-15,
        "{ours} is not {theirs}"
    );
}

#[test]
fn rankings_agree_with_scikit_learn() {
    for case in recorded().rankings {
        let scores = Scores::new(&case.malicious, &case.benign).unwrap();
        for (ours, theirs) in [
            (scores.roc_auc, case.roc_auc),
            (scores.average_precision, case.average_precision),
        ] {
            assert_close(ours.value, theirs);
            assert!(
                ours.ci[0] <= theirs
                    && theirs <= ours.ci[1]
                    && ours.ci[0] < ours.ci[1]
            );
        }
        for (point, theirs) in
            scores.detection_at_fpr.iter().zip(case.detection)
        {
            assert_close(point.malicious.share().unwrap(), theirs);
        }
    }
}

#[test]
fn tests_and_intervals_agree_with_scipy() {
    let Recorded { mcnemar, wilson, .. } = recorded();
    for (only_a, only_b, p) in mcnemar {
        assert_close(
            Paired { only_a, only_b, ..Paired::default() }.p_value().unwrap(),
            p,
        );
    }
    for (count, total, low, high) in wilson {
        let ours = Rate::new(count, total).interval().unwrap();
        assert_close(ours[0], low);
        assert_close(ours[1], high);
    }
}

#[test]
fn paired_differences_match_newcombes_examples() {
    for (both, only_b, only_a, neither, expected) in
        [(36, 12, 2, 0, [0.0569, 0.3404]), (20, 12, 2, 16, [0.0562, 0.3292])]
    {
        let (difference, ends) =
            Paired { both, only_a, only_b, neither }.difference().unwrap();
        assert_close(difference, 0.2);
        assert_eq!(ends.map(|end| round(end, 4)), expected);
    }
}

#[test]
fn holm_scales_by_rank_and_keeps_the_order() {
    let adjusted = holm(&[Some(0.04), None, Some(0.01), Some(0.03)]);
    assert_eq!(adjusted, [Some(0.06), None, Some(0.03), Some(0.06)]);
}

#[test]
fn too_few_benign_texts_promise_no_detection_at_a_low_rate() {
    let scores = Scores::new(&[1.0; 50], &[0.0; 100]).unwrap();
    let lows: Vec<_> =
        scores.detection_at_fpr.iter().map(|point| point.ci[0]).collect();
    assert_eq!(lows, [0.0, 0.0, 92.87]);
}

#[test]
fn mann_whitney_counts_orderings() {
    assert_close(mann_whitney(8, 8, 0), 1.0 / 12870.0);
    // 1, 1, 2, 3 and 5 of the 70 orderings have 0 to 4 pairs out of order.
    assert_close(mann_whitney(4, 4, 4), 12.0 / 70.0);
    assert_close(mann_whitney(9, 8, 72), 1.0);
    assert_eq!(
        [median(&[]), median(&[3.0, 1.0, 2.0, 9.0])],
        [None, Some(2.5)]
    );
}

#[test]
fn copies_within_a_cluster_add_no_confidence() {
    let rate = |counts: &[u64]| {
        let mut clustered = Clustered::default();
        counts.iter().for_each(|&count| clustered.add(count, 10));
        clustered.rate()
    };
    assert_eq!(rate(&[10, 0, 0, 0]).ci(), Rate::new(1, 4).ci());
    assert_eq!(rate(&[0; 4]).ci(), Rate::new(0, 4).ci());
    assert_eq!(rate(&[2, 3, 2, 3]).ci(), Rate::new(10, 40).ci());
}
