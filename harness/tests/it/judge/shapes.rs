//! The shape of a wrong row, for an engine that keeps our side.

use crate::support::{finish, mergeproof};

const KEEPS_OURS: &str = r#"read -r hello; echo '{"protocol":1,"name":"ours","version":"1"}'
    while read -r line; do
        field() { echo "$line" | sed "s/.*\"$1\":\"*\([^\",]*\).*/\1/"; }
        echo "{\"id\":$(field id),\"tree\":\"$(git -C "$(field repo)" rev-parse "$(field ours)^{tree}")\"}"
    done"#;

#[test]
fn a_shape_says_what_met_at_the_path() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("ours.sh"), KEEPS_OURS).unwrap();
    let mut found = Vec::new();
    let expected = [
        ("matrix/unchanged--edit-top/A-B", ""),
        ("matrix/edit-top--edit-bottom/A-B", "edited_by_both"),
        ("matrix/edit-top--chmod/A-B", "mode_changed edited_by_both"),
        ("matrix/edit-top--rename/A-B", "renamed deleted_and_changed"),
        ("matrix/add--add-directory/A-B", "file_and_directory"),
        ("matrix/add-in-directory--rename-directory/B-A", "directory_renamed renamed"),
        (
            "t64xx/t6416-modify-delete/A-B",
            "bases_conflict bases_differ several_bases deleted_and_changed",
        ),
    ];
    for (id, _) in expected {
        let args = ["run", "--engine", "exec:sh ours.sh", "--only", id];
        let row = finish(mergeproof(folder.path()).args(args)).rows().remove(0);
        let shapes = row["shapes"].as_array().unwrap_or_else(|| panic!("{row}"));
        assert_eq!(shapes.len(), row["reasons"].as_array().unwrap().len());
        found.push((
            id,
            shapes
                .iter()
                .filter_map(|it| it.as_str())
                .max_by_key(|it| it.len())
                .unwrap()
                .to_owned(),
        ));
    }
    assert_eq!(found, expected.map(|(id, shape)| (id, shape.to_owned())));
}
