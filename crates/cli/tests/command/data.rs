//! `byzopt data get`. The real files are too large for a test, so success is tested on a small
//! catalogue beside the code.

use std::fs;

use crate::harness::Folder;
use crate::server::Server;

const IMAGES: &str = "train-images-idx3-ubyte.gz";

#[test]
fn a_wrong_download_is_named_and_replaces_nothing() {
    let server = Server::start(vec![(IMAGES, b"<html>Please sign in</html>".to_vec())]);
    let folder = Folder::empty();
    let old = folder.path("sets/mnist/train-images-idx3-ubyte");
    fs::create_dir_all(folder.path("sets/mnist")).unwrap();
    fs::write(&old, "half").unwrap();
    let run = folder.run(&format!("data get mnist --data-dir sets --mirror {}", server.address));
    run.assert_refused(&["cut short: it has 4 of 47040016 bytes", IMAGES, "is the wrong one"]);
    assert_eq!(server.take_requests(), [IMAGES]);
    assert_eq!(folder.path("sets/mnist").read_dir().unwrap().count(), 1);
    assert_eq!(fs::read(old).unwrap(), b"half");
}

#[test]
fn bad_names_and_addresses_are_refused() {
    let (server, folder) = (Server::start(Vec::new()), Folder::empty());
    let get =
        |name| folder.run(&format!("data get {name} --data-dir . --mirror {}", server.address));
    get("mnsit").assert_refused(&["did you mean `mnist`"]);
    get("digits").assert_refused(&["need no download"]);
    get("covtype").assert_refused(&["covtype.data.gz", "404"]);
    get("cifar10").assert_refused(&["cifar-10-binary.tar.gz", "404"]);
    folder.run("data get mnist --mirror some/folder").assert_refused(&["http://"]);
}

#[test]
fn a_run_looks_under_the_flag_then_the_variable_then_the_default() {
    let folder = Folder::empty();
    for (flag, variable, place) in
        [("--data-dir one", "two", "one"), ("", "two", "two"), ("", "", "data")]
    {
        let mut command = folder.command(&format!("run mnist --out out {flag}"));
        let output = command.env("BYZOPT_DATA", variable).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.contains(&format!("Looked in {place}")), "{said}");
        assert!(said.contains("byzopt data get mnist") && !folder.path("out").exists());
    }
}
