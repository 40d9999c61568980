use std::{env, fs, process, thread, time::Duration};

#[test]
fn passes() {
    assert!(
        env::var("CONTRACT_WORD").unwrap() == "given",
        "the word was not given"
    );
}

#[test]
fn passes_not() {
    panic!("a longer name was selected");
}

mod other {
    #[test]
    fn passes() {
        panic!("a test of another module was selected");
    }
}

mod rows {
    #[test]
    fn case_1() {}

    #[test]
    fn case_2() {}
}

#[test]
fn fails() {
    panic!("no message arrived before the timeout");
}

#[test]
fn fails_too() {
    panic!("no message arrived before the timeout");
}

#[test]
#[ignore = "not on this broker"]
fn skips() {}

#[test]
fn flakes() {
    fs::File::create_new(env::var("CONTRACT_MARK").unwrap()).expect_err("the first try fails");
}

#[test]
fn hangs() {
    let mut child = process::Command::new("sleep").arg("600").spawn().unwrap();
    fs::write(env::var("CONTRACT_MARK").unwrap(), "").unwrap();
    child.wait().unwrap();
}

#[test]
fn overruns() {
    thread::sleep(Duration::from_secs(600));
}

#[test]
fn overruns_quietly() {
    thread::sleep(Duration::from_secs(600));
}

#[test]
fn crashes() {
    eprintln!("the client has aborted");
    process::abort();
}

#[test]
fn quits() {
    process::exit(0);
}

#[test]
fn floods() {
    loop {
        eprintln!("{}", "x".repeat(4096));
    }
}
