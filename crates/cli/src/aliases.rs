//! Rewrites snarkjs' other spellings of a command, so that a script changes only the program's name.

use std::ffi::OsString;

/// The first words of a command line, in any case, and the words that they stand for.
const COMMANDS: &[(&str, &str)] = &[
    ("g16s", "groth16 setup"),
    ("zkn", "groth16 setup"),
    ("zkey new", "groth16 setup"),
    ("pks", "plonk setup"),
    ("pt2", "powersoftau prepare phase2"),
    ("zkc", "zkey contribute"),
    ("zkb", "zkey beacon"),
    ("zkv", "zkey verify"),
    ("zkvr", "zkey verify"),
    ("zkey verify r1cs", "zkey verify"),
    ("zkev", "zkey export verificationkey"),
    ("zkey export verificationkey", "zkey export verificationkey"),
    ("zkesc", "zkey export soliditycalldata"),
    ("generatecall", "zkey export soliditycalldata"),
    ("zkey export soliditycalldata", "zkey export soliditycalldata"),
    ("wc", "wtns calculate"),
    ("calculatewitness", "wtns calculate"),
    ("groth16 fullprove", "groth16 fullprove"),
    ("plonk fullprove", "plonk fullprove"),
    ("zpw", "groth16 prove"),
    ("g16i", "groth16 fullprove"),
    ("g16p", "groth16 prove"),
    ("g16f", "groth16 fullprove"),
    ("g16v", "groth16 verify"),
    ("pkp", "plonk prove"),
    ("pkf", "plonk fullprove"),
    ("pkv", "plonk verify"),
];

/// snarkjs takes these with one dash too. clap would read `-name=Ann` as `-n ame=Ann`.
const LONG_OPTIONS: [&[u8]; 3] = [b"-name=", b"-entropy=", b"-verbose"];

/// Takes and returns all the arguments, starting with the program's name.
pub(crate) fn expand(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = Vec::from_iter(arguments);
    // snarkjs takes options before the command too.
    if let Some(rest) = arguments.get_mut(1..) {
        let is_option = |argument: &&OsString| argument.as_encoded_bytes().starts_with(b"-");
        rest.rotate_left(rest.iter().take_while(is_option).count());
    }
    for (alias, command) in COMMANDS {
        let words = 1..=alias.split(' ').count();
        let given = arguments.get(words.clone()).map(|given| given.join(" ".as_ref()));
        if given.is_some_and(|given| given.eq_ignore_ascii_case(alias)) {
            arguments.splice(words, command.split(' ').map(OsString::from));
            break;
        }
    }
    for argument in arguments.iter_mut().take_while(|argument| *argument != "--") {
        if LONG_OPTIONS.iter().any(|option| argument.as_encoded_bytes().starts_with(option)) {
            *argument = ["-".as_ref(), argument.as_os_str()].join("".as_ref());
        }
    }
    arguments
}
