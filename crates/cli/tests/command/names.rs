//! Names from a user's files stay text in all that is written, and choose no path.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::Folder;

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn hostile_headings_stay_text_and_inside_the_folder() {
    let names = ["=1+1", "@SUM(A1)", "<script>|[a](b)", "../../../up", "a\u{7}b"];
    let row = |k: usize| format!("{k}.5{}\n", format!(",{}", k % 2).repeat(names.len()));
    let rows: String = (0..40).map(row).collect();
    let folder = Folder::with("table.csv", format!("x,{}\n{rows}", names.join(",")));
    let config = format!(
        "data = 'table.csv'\nrounds = 2\n[sweep]\ntable.label = {}\nrule = ['cwtm', 'gm']\n\
         attack = ['none', 'alie']",
        serde_json::json!(names)
    );
    fs::write(folder.path("grid.toml"), config).unwrap();
    assert_eq!(folder.run("sweep grid.toml --out a/b/out --json").json()["runs"], 20);
    folder.run("plot a/b/out --json").json();

    let (written, mut shown) = (files(&folder.path("a")), Vec::new());
    assert_eq!(files(&folder.path("")).len(), written.len() + 2);
    for path in written {
        let inside = path.strip_prefix(folder.path("a/b/out")).unwrap();
        assert!(inside.components().count() <= 3, "{inside:?}");
        let Ok(text) = fs::read_to_string(&path) else { continue };
        let ending = path.extension().unwrap_or_default().to_str().unwrap();
        match ending {
            "csv" => {
                let mut cells = text.split([',', '\n']).map(|cell| cell.trim_start_matches('"'));
                assert!(!cells.any(|cell| cell.starts_with(['=', '@'])), "{inside:?}");
            }
            "svg" => assert!(!text.contains("<script") && !text.contains('\u{7}'), "{inside:?}"),
            "md" => assert!(text.contains(r"\<script\>\|\[a\](b)"), "{text}"),
            _ => continue,
        }
        shown.extend(text.contains("script").then(|| ending.to_owned()));
    }
    assert!(["csv", "svg", "md"].iter().all(|ending| shown.contains(&ending.to_string())));
}
