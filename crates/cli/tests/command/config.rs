//! Reading configs, and refusing bad ones.

use std::fs;

use crate::harness::Folder;

#[track_caller]
fn assert_refuses(config: &str, arguments: &str, fragments: &[&str]) {
    let folder = Folder::with("own.toml", config);
    folder.run(&format!("run own.toml --out out {arguments}")).assert_refused(fragments);
    assert!(!folder.path("out").exists());
}

#[test]
fn a_bad_line_is_named_with_its_key_and_the_nearest_name() {
    let cases: [(&str, &[&str]); 16] = [
        ("ronuds = 3", &["own.toml, line 3", "`ronuds`", "did you mean `rounds`"]),
        ("[step]\nx = 1\nw = 2", &["line 5", "`step.w`", "did you mean `step.x`"]),
        ("[step]\nrounds = 1", &["line 4", "put `rounds` above [step]"]),
        ("sigma = 1", &["did you mean `quadratic.sigma`"]),
        ("[swep]", &["line 3", "did you mean `sweep`"]),
        ("rounds = '3'", &["line 3", "`rounds` must be a whole number from 1, not the text `3`"]),
        ("rounds = 0", &["`rounds` must be"]),
        ("momentum = nan", &["`momentum` must be at least 0 and below 1"]),
        ("step = 0.1", &["step.x, step.y, step.z"]),
        ("rule = 'krun'", &["line 3", "`rule`", "did you mean `krum`"]),
        ("rule = krum", &["line 3", "`rule = krum` is not valid TOML"]),
        ("rule = “krum”", &["line 3", "curly quotes"]),
        ("rounds =\u{a0}3", &["line 3", "no-break"]),
        ("task = 'quadratc'", &["did you mean `quadratic`"]),
        ("step.x = 1\n'step.x' = 2", &["line 4", "twice"]),
        ("[sweep]\nsead = [1]", &["line 4", "did you mean `seed`"]),
    ];
    for (line, fragments) in cases {
        assert_refuses(&format!("# A study\nseed = 1\n{line}"), "", fragments);
    }
}

#[test]
fn a_bad_argument_is_named() {
    assert_refuses("", "--set rounds", &["--set `rounds`", "KEY=VALUE"]);
    assert_refuses("", "--set step.x=-1", &["--set `step.x=-1`", "from 0"]);
    assert_refuses("", "--set seed=[0,1]", &["[sweep]"]);
    assert_refuses("", "--set data=mnsit", &["did you mean `mnist`"]);
    assert_refuses("", "--set data=absent.csv", &["absent.csv", "cannot read"]);
}

#[test]
fn settings_that_do_not_go_together_are_refused() {
    assert_refuses("clients = 14\nbyzantine = 7", "", &["n=14", "f=7"]);
    assert_refuses("attack = 'alie'\nbyzantine = 30\ntolerated = 1", "", &["none of the 25"]);
    assert_refuses("clients = 1000", "", &["cannot serve 1000 clients"]);
}

#[test]
fn the_presets_are_listed_in_the_help_and_when_one_is_unknown() {
    let folder = Folder::empty();
    folder.run("run digts --out out").assert_refused(&["did you mean `digits`", "figure-1"]);
    folder.run("run absent.toml --out out").assert_refused(&["absent.toml: cannot read"]);
    for command in ["run --help", "sweep --help"] {
        assert!(folder.run(command).stdout.contains("mnist-loss-tuning"));
    }
}

#[test]
fn encodings_and_spellings_give_one_config() {
    let plain = "task = 'quadratic'\nrule = 'nnm+krum'\nrounds = 2\nstep.x = 1.0\n";
    let folder = Folder::with("own.toml", plain);
    let first = folder.run("run own.toml --out out --json").json();
    let forms = [
        format!("\u{feff}{}", plain.replace('\n', "\r\n")).into_bytes(),
        format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [b"# Z\xfcrich\n", plain.as_bytes()].concat(),
        b"rounds=2\ntask='Quadratic'\nrule='NNM + Krum'\n[step]\nx=1".into(),
    ];
    for form in forms {
        fs::write(folder.path("own.toml"), form).unwrap();
        assert_eq!(folder.run("run own.toml --out out --json").json(), first);
    }
}
