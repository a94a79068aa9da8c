//! Known answers on updates from training on MNIST: 25 clients, of which 7 attack.

use std::path::PathBuf;
use std::{env, fs};

use crate::harness::Folder;

const FILES: [&str; 2] = ["mnist-head.npy", "mnist-hidden.npy"];

/// For each file: the norm of the rule's output, and its certificate's ratio.
const ANSWERS: [(&str, [[f64; 2]; 2]); 7] = [
    ("mean", [[0.803739, 0.643911], [0.976857, 0.839745]]),
    ("cwmed", [[0.542724, 0.342835], [0.501809, 0.349315]]),
    ("cwtm", [[0.511021, 0.315813], [0.508396, 0.312495]]),
    ("krum", [[1.013310, 0.961421], [1.101977, 0.705261]]),
    ("gm", [[0.308208, 0.327743], [0.233808, 0.322526]]),
    ("tm", [[0.424272, 0.714210], [0.738488, 0.853078]]),
    ("nnm+cwtm", [[0.386532, 0.808916], [0.469613, 0.689458]]),
];

#[test]
#[ignore = "needs the files under $BYZOPT_DATA/updates"]
fn norms_and_ratios_match_to_six_decimals() {
    let data = PathBuf::from(env::var_os("BYZOPT_DATA").expect("BYZOPT_DATA is not set"));
    for (index, name) in FILES.into_iter().enumerate() {
        let folder = Folder::with(name, fs::read(data.join("updates").join(name)).unwrap());
        for (rule, answers) in ANSWERS {
            let run = |command| folder.run(&format!("{command} {name} --rule {rule} -f 7 --json"));
            let norm = run("aggregate").value().iter().map(|x| x * x).sum::<f64>().sqrt();
            let certificate = run("certify").json();
            assert_eq!(certificate["exact"], true);
            let found = [norm, certificate["ratio"].as_f64().unwrap()];
            let close = found.iter().zip(answers[index]).all(|(a, b)| (a - b).abs() < 1e-6);
            assert!(close, "{rule} on {name}: {found:?}, not {:?}", answers[index]);
        }
    }
}
