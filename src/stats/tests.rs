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
        let scores = Scores::independent(&case.malicious, &case.benign);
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
        let points = roc::all_operating_points(&case.malicious, &case.benign);
        for (point, theirs) in points.iter().zip(case.detection) {
            assert_close(point.malicious.share().unwrap(), theirs);
        }
    }
}

#[test]
fn tests_and_intervals_agree_with_scipy() {
    let Recorded { mcnemar, wilson, .. } = recorded();
    for (only_a, only_b, p) in mcnemar {
        assert_close(sign_test([(-1, only_a), (1, only_b)]), p);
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
        let mut trials = PairedTrials::default();
        let cells = [
            (true, true, both),
            (true, false, only_a),
            (false, true, only_b),
            (false, false, neither),
        ];
        let pairs = cells
            .into_iter()
            .flat_map(|(a, b, count)| std::iter::repeat_n((a, b), count));
        for (cluster, (a, b)) in (0..).zip(pairs) {
            trials.add(cluster, a, b);
        }
        let (difference, ends) = trials.table().difference().unwrap();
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
fn too_few_benign_texts_show_no_detection_at_a_low_rate() {
    let scores = Scores::independent(&[1.0; 50], &[0.0; 100]);
    let shown = scores.detection_at_fpr.iter().map(|point| {
        (point.malicious.percent(), point.ci[0], point.benign_needed)
    });
    assert_eq!(
        Vec::from_iter(shown),
        [
            (None, 0.0, Some(3838)),
            (None, 0.0, Some(381)),
            (Some(100.0), 92.87, None)
        ]
    );
}

#[test]
fn the_rank_sum_test_counts_orderings() {
    let eight = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];
    assert_close(
        rank_sum(&eight.map(|value| value + 8.0), &eight),
        1.0 / 12870.0,
    );
    // 1, 1, 2, 3 and 5 of the 70 orderings have 0 to 4 pairs out of order.
    assert_close(rank_sum(&[0.0, 5.0, 6.0, 7.0], &eight[1..5]), 12.0 / 70.0);
    assert_close(rank_sum(&[1.0; 3], &[1.0; 5]), 1.0);
    assert_eq!(
        [median(&[]), median(&[3.0, 1.0, 2.0, 9.0])],
        [None, Some(2.5)]
    );
}

#[test]
fn on_two_values_the_rank_sum_test_is_fishers() {
    // Fisher's lady with her eight cups of tea, and one mistake.
    assert_close(fisher(Rate::new(3, 4), Rate::new(1, 4)), 17.0 / 70.0);
    assert_close(
        rank_sum(&[1.0, 1.0, 1.0, 0.0], &[1.0, 0.0, 0.0, 0.0]),
        17.0 / 70.0,
    );
}

#[test]
fn copies_of_a_pair_add_no_significance() {
    let test = |copies| {
        let mut trials = PairedTrials::default();
        for cluster in
            (0..6).flat_map(|cluster| std::iter::repeat_n(cluster, copies))
        {
            trials.add(cluster, cluster == 0, cluster > 1);
        }
        let table = trials.table();
        (
            table.p_value(),
            table.difference().map(|(_, ends)| ends.map(|end| round(end, 6))),
        )
    };
    assert_eq!(test(1), test(50));
    assert_eq!(test(1).0, Some(0.375));
}
