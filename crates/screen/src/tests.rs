//! Screens are written as indented lines of `key role name`. A `*` before the role marks a target,
//! `~` a ticking text, and `.` as the role a plain container.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::*;

const BUDGET: usize = 16_000;

fn screen(lines: &str) -> Screen {
    let nodes = lines.lines().filter(|line| !line.trim().is_empty()).map(|line| {
        let depth = (line.len() - line.trim_start().len()) / 2 + 1;
        let mut words = line.trim().splitn(3, ' ');
        let (key, role) = (Key(words.next().unwrap().parse().unwrap()), words.next().unwrap());
        let mut node =
            Node::new(depth as u16, key, role.trim_matches(['*', '~', '.']), words.next().unwrap_or(""));
        node.states.set(States::TARGET, role.contains('*'));
        node.states.set(States::TICKING, role.contains('~'));
        node
    });
    Screen::new(1, std::iter::once(Node::new(0, Key(0), "page", "Test")).chain(nodes).collect())
}

fn read(screen: &Screen) -> (Refs, String) {
    let mut refs = Refs::starting_at(1);
    let text = refs.snapshot(screen, Reader::Holder, &Scope::default(), BUDGET);
    (refs, text)
}

/// The key that `e1`, read on `before`, names on `after`.
fn follow(before: &str, after: &str) -> Result<u64, Unresolved> {
    let after = screen(after);
    let index = read(&screen(before)).0.resolve("e1".parse().unwrap(), &after, Since::Nothing)?;
    Ok(after.nodes[index].key.0)
}

fn rows(role: &str, rows: &[(u64, &str)]) -> String {
    let row =
        |(key, name): &(u64, &str)| format!("{key}0 {role}\n  {key}1 text {name}\n  {key}2 *button Delete\n");
    rows.iter().map(row).collect()
}

#[test]
fn a_ref_names_its_row_and_not_its_element() {
    for role in ["row", "."] {
        let before = rows(role, &[(1, "Ann"), (2, "Bob")]);
        let after = |after: &[(u64, &str)]| follow(&before, &rows(role, after));
        assert_eq!(after(&[(1, "Bob"), (2, "Cy")]), Err(Unresolved::Changed), "recycled");
        assert_eq!(after(&[(1, "Bob")]), Err(Unresolved::Changed), "recycled, and the last");
        assert_eq!(after(&[(2, "Bob"), (1, "Ann")]), Ok(12), "re-sorted");
        assert_eq!(after(&[(1, "Ann")]), Ok(12), "its twin went");
        assert_eq!(after(&[(3, "Ann"), (4, "Bob")]), Ok(32), "re-rendered");
        assert_eq!(after(&[(3, "Cy"), (4, "Bob"), (5, "Ann")]), Ok(52), "re-rendered elsewhere");
        assert_eq!(after(&[(3, "Bob")]), Err(Unresolved::Gone(Key(12))));
        assert_eq!(after(&[(3, "Ann"), (4, "Ann"), (5, "Bob")]), Err(Unresolved::Ambiguous));
    }
}

#[test]
fn a_ref_never_passes_to_a_twin_that_says_the_same() {
    let before = rows("row", &[(1, "Mug"), (2, "Mug")]);
    assert_eq!(follow(&before, &rows("row", &[(2, "Mug")])), Err(Unresolved::Gone(Key(12))));
    assert_eq!(follow(&before, &rows("row", &[(3, "Mug")])), Err(Unresolved::Ambiguous));
}

#[test]
fn a_flat_list_is_told_apart_by_the_neighbouring_text() {
    let list = |first, second| format!("1 text {first}\n2 *button Delete\n3 text {second}\n4 *button Delete");
    assert_eq!(follow(&list("Ann", "Bob"), &list("Ann", "Bob")), Ok(2));
    assert_eq!(follow(&list("Ann", "Bob"), &list("Bob", "Cy")), Err(Unresolved::Changed));
}

#[test]
fn a_card_that_says_something_else_is_another_card() {
    let card = |key, name, price| {
        format!("{key}0 .\n  {key}1 heading {name}\n  {key}2 text {price}\n  {key}3 *button Buy")
    };
    let before = card(1, "Mug", "$5");
    assert_eq!(follow(&before, &card(2, "Mug", "$5")), Ok(23));
    assert_eq!(follow(&before, &card(2, "Piano", "$5")), Err(Unresolved::Gone(Key(13))));
    assert_eq!(follow(&before, &card(1, "Piano", "$5")), Err(Unresolved::Changed));
    assert_eq!(follow(&before, &card(1, "Mug", "$50")), Err(Unresolved::Changed));
    assert_eq!(
        follow("1 text Mug\n2 *button Buy", "3 text Piano\n4 *button Buy"),
        Err(Unresolved::Gone(Key(2)))
    );
}

#[test]
fn equal_rows_under_another_title_are_other_rows() {
    let month = |key: u64, role, title| {
        let weeks = format!(
            "    {key}3 row\n      {key}4 *link 5\n      {key}5 *link 6\n    {key}6 row\n      {key}7 text 12"
        );
        format!("{key}0 .\n  {key}1 {role} {title}\n  {key}2 table\n{weeks}")
    };
    assert_eq!(follow(&month(1, "text", "Month 12"), &month(2, "text", "Month 12")), Ok(24));
    assert_eq!(
        follow(&month(1, "text", "Month 12"), &month(2, "text", "Month 11")),
        Err(Unresolved::Gone(Key(14)))
    );
    assert_eq!(
        follow(&month(1, "heading", "Invoice 7"), &month(1, "heading", "Invoice 8")),
        Err(Unresolved::Changed)
    );

    let (mut refs, _) = read(&screen(&month(1, "text", "Month 12")));
    let previous = screen(&month(2, "text", "Month 11"));
    assert!(refs.changes(&previous, None, BUDGET).contains("link \"5\" [e3]"));
    assert!(refs.resolve("e1".parse().unwrap(), &previous, Since::Nothing).is_err());
}

#[test]
fn what_follows_a_card_is_no_part_of_it() {
    let page = |score| format!("1 .\n  2 .\n    3 text Sure?\n    4 *button OK\n  5 text Score: {score}");
    assert_eq!(follow(&page(1), &page(70)), Ok(4));
    let page = |score| format!("1 .\n  2 *textbox\n  3 *textbox\n4 text Score: {score}");
    let (mut refs, _) = read(&screen(&page(1)));
    assert!(!refs.changes(&screen(&page(70)), None, BUDGET).contains("textbox"));
}

#[test]
fn a_clock_in_a_row_leaves_its_ref_alone() {
    let row = |clock| format!("1 row\n  2 text Ann\n  3 {clock}\n  4 *button Delete");
    assert_eq!(follow(&row("text 12:00:01"), &row("text 12:00:02")), Ok(4));
    assert_eq!(follow(&row("text tick 7"), &row("~text tick 19")), Ok(4));
    assert_eq!(follow(&row("text order 7"), &row("text order 8")), Err(Unresolved::Changed));
}

#[test]
fn a_diff_shows_what_changed_and_each_ref_that_was_replaced() {
    let (mut refs, _) = read(&screen(&rows("row", &[(1, "Ann"), (2, "Bob"), (3, "Cy")])));
    let recycled = screen(&rows("row", &[(1, "Dee"), (2, "Bob"), (3, "Cy")]));
    insta::assert_snapshot!(refs.changes(&recycled, None, BUDGET), @r#"
    - text "Ann"
    - button "Delete" [e1]
    + text "Dee"
    + button "Delete" [e4]
    "#);
    assert_eq!(refs.changes(&recycled, None, BUDGET), "… nothing changed on screen\n");
}

#[test]
fn a_counter_beside_a_button_keeps_its_ref_once_shown() {
    let page = |count| screen(&format!("1 .\n  2 text Count: {count}\n  3 *button Add"));
    let (mut refs, _) = read(&page(0));
    assert_eq!(refs.changes(&page(1), None, BUDGET), "- text \"Count: 0\"\n+ text \"Count: 1\"\n");
    assert_eq!(refs.resolve("e1".parse().unwrap(), &page(1), Since::Nothing), Ok(3));
}

#[test]
fn an_onlooker_disturbs_neither_refs_nor_diffs() {
    let page = |price| screen(&format!("1 .\n  2 heading Mug\n  3 text {price}\n  4 *button Buy"));
    let (mut refs, _) = read(&page("$5"));
    refs.snapshot(&page("$50"), Reader::Onlooker, &Scope::default(), BUDGET);
    assert_eq!(refs.resolve("e1".parse().unwrap(), &page("$50"), Since::Nothing), Err(Unresolved::Changed));
    assert!(refs.changes(&page("$50"), None, BUDGET).contains("+ text \"$50\""));
}

fn long_table(count: u64) -> Screen {
    let names: Vec<String> = (1..=count).map(|number| format!("Order {number}")).collect();
    screen(&rows("row", &(1..).zip(names.iter().map(String::as_str)).collect::<Vec<_>>()))
}

fn last_cursor(text: &str) -> Option<Cursor> {
    Some(text.rsplit_once("cursor=\"")?.1.split_once('"')?.0.parse().unwrap())
}

#[test]
fn a_long_page_starts_from_the_view_and_its_cursors_reach_everything() {
    let mut page = long_table(2000);
    page.in_view = vec![0..1, 3001..3061];
    let (mut refs, text) = read(&page);
    assert!(
        text.len() <= BUDGET && text.contains("\"Order 1001\"") && !text.contains("\"Order 1\""),
        "{text}"
    );

    let (mut from, mut orders) = (Some(0), 0);
    while from.is_some() {
        let text = refs.snapshot(&page, Reader::Holder, &Scope { from, ..Scope::default() }, BUDGET);
        orders += text.matches("\"Order ").count();
        from = last_cursor(&text).map(|cursor| cursor.index_in(&page).unwrap());
    }
    assert_eq!(orders, 2000);
}

#[test]
fn find_shows_each_match_with_its_row() {
    let scope = Scope { find: Some(Phrase::new(" order  1500 ").unwrap()), ..Scope::default() };
    let text = Refs::starting_at(7).snapshot(&long_table(2000), Reader::Holder, &scope, BUDGET);
    assert_eq!(text, "page \"Test\"\nrow\n  text \"Order 1500\"\n  button \"Delete\" [e7]\n");
}

#[test]
fn a_phrase_spans_elements_but_not_within_a_word() {
    let page = screen("1 text I’ve read the\n2 *link terms\n3 text .\n4 text 1\n5 text 2");
    let is_on = |text| Phrase::new(text).unwrap().is_on(&page);
    assert!(is_on("i've READ the terms."));
    assert!(!is_on("12"));
}

#[test]
fn a_password_is_never_written_or_found() {
    let mut field = Node::new(1, Key(1), "textbox", "Password");
    (field.value, field.states) = (Some("hunter2".into()), States::PASSWORD | States::FILLED);
    let page = Screen::new(1, vec![Node::new(0, Key(0), "page", ""), field]);
    assert_eq!(read(&page).1, "page\ntextbox \"Password\" password filled\n");
    assert!(!Phrase::new("hunter2").unwrap().is_on(&page));
}

fn any_screen() -> impl Strategy<Value = Screen> {
    let role = prop::sample::select(vec!["", "text", "button", "row", "heading", "x\" [e1]\nbutton"]);
    let node = (0..4u16, 1..400u64, role, "[ab\"\n\u{2028}\\[\\]e1 ]{0,12}", any::<bool>());
    prop::collection::vec(node, 0..200).prop_map(|parts| {
        let mut nodes = vec![Node::new(0, Key(0), "page", "")];
        for (up, key, role, name, is_target) in parts {
            if nodes.iter().all(|node| node.key.0 != key) {
                let depth = (nodes[nodes.len() - 1].depth + 1).saturating_sub(up).max(1);
                nodes.push(Node::new(depth, Key(key), role, &name));
                nodes.last_mut().unwrap().states.set(States::TARGET, is_target && !role.is_empty());
            }
        }
        Screen::new(1, nodes)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::with_cases(64) })]

    #[test]
    fn any_text_stays_in_its_quotes_within_the_budget(first in any_screen(), second in any_screen(), budget in 400..4000usize) {
        let grammar = regex::Regex::new(r#"^(… .*|([-+] )? *[a-z]+( "([^"\\]|\\.)*")?( \[(?<ref>e\d+)\])?)$"#).unwrap();
        let mut refs = Refs::starting_at(1);
        for page in [&first, &second] {
            let text = refs.changes(page, None, budget);
            prop_assert!(text.len() <= budget && !text.contains('\u{2028}'), "{text}");
            for line in text.lines() {
                let parts = grammar.captures(line);
                prop_assert!(parts.is_some(), "{line}");
                if let Some(reference) = parts.unwrap().name("ref").filter(|_| !line.starts_with('-')) {
                    let found = refs.resolve(reference.as_str().parse().unwrap(), page, Since::Nothing);
                    prop_assert!(found.is_ok(), "{line}: {found:?}");
                }
            }
        }
    }
}
