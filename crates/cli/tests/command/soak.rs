//! Short runs of `soak`.

use serde_json::Value;

use crate::process::bunchwire;

#[test]
fn a_short_soak_provokes_every_incident_and_passes() {
    let output = bunchwire(&["soak", "--count=12", "--seconds=5", "--json"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let count = |field: &str| report[field].as_u64().unwrap();
    for field in ["resumes_before_timeout", "expiries", "kicks", "changes", "copies_compared"] {
        assert!(count(field) > 0, "no {field}: {report}");
    }
    assert!(count("resumes") > count("resumes_before_timeout"), "{report}");
    assert_eq!(count("server_kills"), 1, "{report}");
    assert_eq!(count("kills") + 12, count("resumes") + count("expiries"), "{report}");
    assert!(report["server_memory"]["late_bytes"].as_u64() > Some(1 << 20), "{report}");
    assert!(report["server_memory"]["flat"].is_null() && report["failure"].is_null(), "{report}");
}
