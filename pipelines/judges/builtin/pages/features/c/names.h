/* Every number that the network is told, in the order of its inputs.
 *
 * Each name becomes a field of a struct in reading.h, and an entry of `NAMES` in Python. Students
 * find a feature by its name, so give it a new name if its meaning or scale changes. A count is
 * given as its logarithm.
 */
#ifndef PURIFY_NAMES_H
#define PURIFY_NAMES_H

/* tokens.py says which characters are of each kind. */
#define TOKEN_KINDS(X) \
    X(SPACE) X(LOWER) X(UPPER) X(DIGIT) X(HAN) X(STOP) X(CRY) X(COMMA) X(COLON) X(QUOTE) X(BAR) \
    X(DASH) X(BRACKET) X(SQUARE) X(OPERATOR) X(CURRENCY) X(ELLIPSIS) X(SIGN) X(TAB) X(LINK) \
    X(SYMBOL) X(SHOUT)

/* A line's features begin with three for each kind of token: `share_of_`, `starts_with_` and
 * `ends_with_`. These follow. A line is "long" if it may be a paragraph, and "prose" is the text
 * of long lines. */
#define LINE_FEATURES(X) \
    /* The line's shape (shape.c) */ \
    X(width) \
    X(words) \
    X(linear_width) \
    X(token_width) \
    X(sentences) \
    X(commas) \
    X(indented) \
    X(indent) \
    X(blank_above) \
    X(blanks_above) \
    X(blank_below) \
    X(starts_like_previous) \
    X(starts_like_next) \
    /* Its place in the window (shape.c) */ \
    X(position) \
    X(lines_above) \
    X(lines_below) \
    X(window_lines) \
    X(window_width) \
    X(text_above) \
    X(prose_above) \
    X(window_prose) \
    X(share_of_window) \
    X(window_spaced_lines) \
    X(window_indented_lines) \
    X(window_short_lines) \
    X(lines_since_long) \
    X(lines_until_long) \
    /* Copies of it, and of its pairs of tokens (repeats.c) */ \
    X(copies) \
    X(copy_above) \
    X(copy_below) \
    X(pairs_seen_above) \
    X(pairs_seen_below) \
    X(pairs_seen_in_line) \
    /* How its terms, the longer words, recur (repeats.c) */ \
    X(terms_repeated) \
    X(terms_just_above) \
    X(terms_just_below) \
    X(terms_in_prose) \
    X(term_uses_in_prose) \
    X(window_cohesion) \
    X(relative_cohesion) \
    /* Lines of the same form, as the bylines of comments are (repeats.c) */ \
    X(same_marks_above) \
    X(same_marks_below) \
    X(same_first_token_above) \
    X(same_first_token_below) \
    X(same_first_pair_above) \
    X(same_first_pair_below) \
    X(same_last_pair_above) \
    X(same_last_pair_below) \
    X(has_year) \
    /* Pairs of tokens that tell an editor's text from a reader's in any language (patterns.c) */ \
    X(lower_after_stop) \
    X(no_space_after_mark) \
    X(space_before_mark) \
    X(doubled_cry) \
    X(doubled_stop) \
    X(clock_time) \
    X(numeric_date) \
    X(mark_inside_quote) \
    X(mark_outside_quote) \
    X(two_capitalised) \
    X(camel_case) \
    X(word_and_colon) \
    X(smiley) \
    X(number_and_word) \
    X(two_plain_words) \
    /* The densest run of paragraphs, with gaps and without (runs.c) */ \
    X(markdown_links) \
    X(in_loose_run) \
    X(lines_until_loose_run) \
    X(lines_since_loose_run) \
    X(in_strict_run) \
    X(lines_until_strict_run) \
    X(lines_since_strict_run) \
    /* Its terms that the strict run has too (repeats.c) */ \
    X(terms_in_run) \
    X(own_terms_in_run)

/* What a page's HTML says about a line (structure.c). */
#define MARKUP_FEATURES(X) \
    /* What was met since the line before: the first ten bits of `Markup.flags` */ \
    X(after_image) \
    X(after_icon) \
    X(after_control) \
    X(after_frame) \
    X(after_rule) \
    X(after_break) \
    X(after_script) \
    X(after_anchor) \
    X(after_outward_link) \
    X(table_row) \
    /* The line itself */ \
    X(has_markup) \
    X(link_share) \
    X(has_link) \
    X(text_nodes) \
    X(preformatted) \
    X(words_in_title) \
    /* The lines under the same run of labels, which are one part of the site's template */ \
    X(path_lines) \
    X(path_share_of_prose) \
    X(path_relative_prose) \
    /* Its place in the tree. The "main" element has the most prose directly in it. */ \
    X(relative_depth) \
    X(in_main) \
    X(text_shared_with_main) \
    X(steps_to_main) \
    X(container_prose) \
    X(lines_shared_with_previous) \
    X(lines_shared_with_next) \
    /* The "headline" is the heading most like the page's title. */ \
    X(is_headline) \
    X(lines_until_headline) \
    X(prose_since_headline) \
    X(text_shared_with_headline) \
    /* Comments begin after an article, and a forum's posts right under the headline. */ \
    X(prose_before_path) \
    X(path_runs) \
    X(tag_path_share_of_prose) \
    X(path_link_share) \
    X(path_line_width)

/* What it says about an element (structure.c). */
#define ELEMENT_FEATURES(X) \
    X(lines) \
    X(single_line) \
    X(share_of_text) \
    X(root_share_of_prose) \
    X(share_of_prose) \
    X(link_share) \
    X(line_width) \
    X(direct_prose) \
    X(like_siblings) \
    X(fills_parent) \
    X(share_of_parent) \
    X(prose_above)

#endif
