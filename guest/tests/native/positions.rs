//! Lines and columns.

use holdshort_evaluator::json::{Position, Positions};

#[test]
fn offsets_in_any_order_get_their_own_positions() {
    let text = "a\r\n\u{e9}b\rc\n\nd";
    let expected = [(10, 5, 1), (0, 1, 1), (2, 2, 1), (3, 2, 1), (5, 2, 2), (7, 3, 1), (99, 5, 2)];
    let positions = Positions::of(text, expected.map(|(offset, ..)| offset));
    for (offset, line, column) in expected {
        assert_eq!(positions.at(offset), Position { line, column }, "offset {offset}");
        assert_eq!(Position::of(text, offset), Position { line, column }, "offset {offset}");
    }
}
