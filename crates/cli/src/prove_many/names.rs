//! Gives the outputs of each witness of `prove-many` a unique name.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};

use crate::input::is_dash;

/// Names each witness by its file name without the extension. If names collide, the folder's name
/// is put in front. If they still collide, the witness's position in the list is appended.
pub(crate) fn distinct(witnesses: &[PathBuf]) -> Vec<OsString> {
    let stem = |path: &Path| match is_dash(path) {
        true => "stdin".into(),
        false => path.file_stem().unwrap_or_default().to_owned(),
    };
    let mut names: Vec<OsString> = witnesses.iter().map(|path| stem(path)).collect();
    for index in shared(&names) {
        let path = path::absolute(&witnesses[index]).unwrap_or_default();
        let folder = path.parent().unwrap_or(&path);
        // Only `..` is resolved, because resolving a symbolic link would give its target's name.
        let resolved = folder.ends_with("..").then(|| folder.canonicalize().ok()).flatten();
        let folder = resolved.as_deref().unwrap_or(folder).file_name().unwrap_or_default();
        names[index] = [folder, &names[index]].join(OsStr::new("-"));
    }
    let mut taken: HashSet<_> = names.iter().map(|name| folded(name)).collect();
    for index in shared(&names) {
        while !taken.insert(folded(&names[index])) {
            names[index].push(format!("-{}", index + 1));
        }
    }
    names
}

/// Returns the indices of the names that occur more than once.
fn shared(names: &[OsString]) -> Vec<usize> {
    let mut places: HashMap<_, Vec<_>> = HashMap::new();
    for (index, name) in names.iter().enumerate() {
        places.entry(folded(name)).or_default().push(index);
    }
    (0..names.len()).filter(|&index| places[&folded(&names[index])].len() > 1).collect()
}

/// Folds the case of a name, because some file systems are case-insensitive.
fn folded(name: &OsStr) -> OsString {
    name.to_str().map_or_else(|| name.to_ascii_lowercase(), |text| text.to_lowercase().into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_grow_only_as_far_as_they_must() {
        let cases = [
            ("own.v2.wtns", "own.v2"),
            ("/a/w.wtns", "a-w-2-2"),
            ("/b/W.wtns", "b-W"),
            ("/c/a/w.bin", "a-w-4"),
            ("a-w-2.wtns", "a-w-2"),
            ("-", "stdin"),
        ];
        let paths = cases.map(|(path, _)| path.into());
        assert_eq!(super::distinct(&paths), cases.map(|(_, name)| name));
    }

    #[test]
    fn a_parent_folder_is_named_by_its_real_name() {
        let scratch = tempfile::tempdir().unwrap();
        let inner = scratch.path().join("outer/inner");
        std::fs::create_dir_all(&inner).unwrap();
        let paths = ["w.wtns", "../w.wtns"].map(|path| inner.join(path));
        assert_eq!(super::distinct(&paths), ["inner-w", "outer-w"]);
    }
}
