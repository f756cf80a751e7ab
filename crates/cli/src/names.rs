//! A name of its own for the outputs of each witness.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{self, PathBuf};

/// The file's name without its extension. Where that is shared, its folder's name goes before it,
/// and where that is not enough, its place in the list after it.
pub(crate) fn distinct(witnesses: &[PathBuf]) -> Vec<String> {
    let text = |name: Option<&OsStr>| name.unwrap_or_default().display().to_string();
    let mut names: Vec<_> = witnesses.iter().map(|path| text(path.file_stem())).collect();
    for index in shared(&names) {
        let path = path::absolute(&witnesses[index]).unwrap_or_default();
        let folder = path.parent().unwrap_or(&path);
        // Resolving every folder would name the targets of links.
        let resolved = folder.ends_with("..").then(|| folder.canonicalize().ok()).flatten();
        let folder = text(resolved.as_deref().unwrap_or(folder).file_name());
        names[index] = format!("{folder}-{}", names[index]);
    }
    let mut taken: HashSet<_> = names.iter().map(|name| name.to_lowercase()).collect();
    for index in shared(&names) {
        while !taken.insert(names[index].to_lowercase()) {
            names[index] += &format!("-{}", index + 1);
        }
    }
    names
}

/// Case does not tell files apart on every disk.
fn shared(names: &[String]) -> Vec<usize> {
    let mut places: HashMap<_, Vec<_>> = HashMap::new();
    for (index, name) in names.iter().enumerate() {
        places.entry(name.to_lowercase()).or_default().push(index);
    }
    (0..names.len()).filter(|&index| places[&names[index].to_lowercase()].len() > 1).collect()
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
        ];
        let paths = cases.map(|(path, _)| path.into());
        assert_eq!(super::distinct(&paths), cases.map(|(_, name)| name));
    }

    #[test]
    fn a_folder_above_goes_by_its_name() {
        let scratch = tempfile::tempdir().unwrap();
        let inner = scratch.path().join("outer/inner");
        std::fs::create_dir_all(&inner).unwrap();
        let paths = ["w.wtns", "../w.wtns"].map(|path| inner.join(path));
        assert_eq!(super::distinct(&paths), ["inner-w", "outer-w"]);
    }
}
