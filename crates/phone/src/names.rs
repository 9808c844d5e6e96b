//! Matching what a person calls an app to its package.

/// Parts of a package that name no app.
const FILLER: [&str; 8] = ["com", "org", "net", "android", "app", "apps", "mobile", "example"];

fn words(name: &str) -> Vec<String> {
    let words = name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut words: Vec<_> = words.map(str::to_lowercase).collect();
    if words.len() > 1 {
        words.pop_if(|last| last == "app");
    }
    if words.len() > 1 && words[0] == "the" {
        words.remove(0);
    }
    words
}

/// A name without its case, its spaces, a leading "the" or a trailing "app".
pub(crate) fn plain(name: &str) -> String {
    words(name).concat()
}

/// The packages that fit a name best: those that end with it, or else those that have its words.
pub(crate) fn best_matches<'a>(name: &str, packages: &[&'a str]) -> Vec<&'a str> {
    let (wanted, whole) = (words(name), plain(name));
    let fit = |package: &str| {
        let parts = package
            .split(['.', '_'])
            .map(|part| part.trim_end_matches(|it: char| it.is_ascii_digit()).to_lowercase());
        let parts: Vec<_> = parts.filter(|part| !FILLER.contains(&part.as_str())).collect();
        let ends_with_it = (0..parts.len()).any(|start| parts[start..].concat() == whole);
        let has_it = parts.contains(&whole) || wanted.iter().all(|word| parts.contains(word));
        if whole.is_empty() { 0 } else { 2 * u8::from(ends_with_it) + u8::from(has_it && !ends_with_it) }
    };
    let best = packages.iter().map(|package| fit(package)).max().filter(|best| *best > 0);
    packages.iter().copied().filter(|package| Some(fit(package)) == best).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_finds_its_package_and_no_near_miss() {
        let [video, music, chat, maps, notes, other_notes] = [
            "com.google.android.youtube",
            "com.google.android.apps.youtube.music",
            "com.whatsapp",
            "com.google.android.apps.maps",
            "com.one.notes",
            "org.two.notes",
        ];
        for (name, expected) in [
            (" YouTube ", &[video][..]),
            ("YouTube Music", &[music]),
            ("the WhatsApp app", &[chat]),
            ("Google Maps", &[maps]),
            ("notes", &[notes, other_notes]),
            ("tube", &[]),
            ("android", &[]),
            ("", &[]),
        ] {
            assert_eq!(
                best_matches(name, &[video, music, chat, maps, notes, other_notes]),
                expected,
                "{name}"
            );
        }
    }
}
