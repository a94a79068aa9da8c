//! The manual's page of claims, which is generated.

use byzopt_proofs::claims;

#[test]
fn the_page_is_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/theory/claims.md");
    if std::env::var_os("BYZOPT_UPDATE_DOCS").is_some() {
        std::fs::write(path, claims::markdown()).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(committed == claims::markdown(), "run this test with BYZOPT_UPDATE_DOCS=1");
}
