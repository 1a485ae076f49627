/* The features of a page's elements, and what they say about each line. */
#include "tree.h"

enum { FIRST_FLAGS = 10, PATH_STEPS = 4, TITLE_BITS = 12 };

/* A row's containers are its smallest ancestors with at least so many lines. */
static const int CONTAINER_LINES[SPANS] = {2, 7, 25};

/* Widths. Here, prose is text in longer lines and outside links. */
typedef struct {
    double text, links, prose;
} Amounts;

typedef struct {
    const Window *window;
    Tree tree;
    double *prose;  /* Of each row. */
    Amounts *above; /* The sums before each row, and over all. */
    double all_text, all_prose;
    int *container_levels; /* Of each row's smallest container. */
    double *direct;        /* Each element's own prose, against that of `main`. */
    int main;
    int headline; /* A row, or the first of `main` if no line is like the title. */
} Page;

static double text_in(const Page *page, int element) {
    const Element *it = &page->tree.elements[element];
    return page->above[it->high].text - page->above[it->low].text;
}

static void add_own_markup(Page *page, const Markup *markup, MarkupFeatures *lines) {
    const Window *window = page->window;
    page->prose = EMPTY(window->scratch, double, window->row_count);
    page->above = EMPTY(window->scratch, Amounts, window->row_count + 1);
    Amounts sums = page->above[0] = (Amounts){0};
    for (int n = 0; n < window->row_count; n++) {
        const Row *row = &window->rows[n];
        int linked = MOST(markup->linked[row->place], 0);
        double link_share = LEAST((double)linked / row->characters, 1);
        for (int bit = 0, flags = markup->flags[row->place]; bit < FIRST_FLAGS; bit++)
            ((float *)&lines[n])[bit] = flags >> bit & 1;
        lines[n].has_markup = 1;
        lines[n].link_share = link_share;
        lines[n].has_link = linked > 0;
        lines[n].text_nodes = log_count(MOST(markup->pieces[row->place], 0)) * 1.25f;
        lines[n].preformatted = markup->code[row->place];
        page->prose[n] = row->width * (1 - link_share) * LEAST(row->width / 100., 1);
        sums.text += row->width;
        sums.links += row->width * link_share;
        sums.prose += page->prose[n];
        page->above[n + 1] = sums;
    }
    page->all_text = sums.text;
    page->all_prose = sums.prose + 1;
}

static void add_title(const Window *window, Text title, MarkupFeatures *lines) {
    bool in_title[1 << TITLE_BITS] = {0};
    Token *tokens;
    for (int n = tokenise_text(window->scratch, "", title, &tokens); n--;)
        in_title[tokens[n].hash >> (64 - TITLE_BITS)] = true;
    for (int n = 0; n < window->row_count; n++) {
        const Row *row = &window->rows[n];
        int shared = 0;
        for (int at = row->start; at < row->end; at++)
            shared += in_title[window->tokens[at].hash >> (64 - TITLE_BITS)];
        lines[n].words_in_title = shared / (row->end - row->start + 1.);
    }
}

static void find_containers(Page *page, int64_t *spans) {
    int count = page->window->row_count;
    const Element *elements = page->tree.elements;
    page->container_levels = EMPTY(page->window->scratch, int, count);
    page->direct = ZEROS(page->window->scratch, double, page->tree.count);
    for (int n = 0; n < count; n++) {
        const Ancestors *ancestors = &page->tree.ancestors[n];
        int levels[SPANS] = {0};
        for (int level = 0; level < ancestors->depth; level++)
            for (int size = 0; size < SPANS; size++)
                levels[size] += lines_in(&elements[ancestors->elements[level]]) <
                                LEAST(CONTAINER_LINES[size], count);
        for (int size = 0; size < SPANS; size++) {
            const Element *container = &elements[ancestor(ancestors, levels[size])];
            spans[n * SPANS + size] = container->low;
            spans[(count + n) * SPANS + size] = container->high;
        }
        page->container_levels[n] = levels[0];
        /* As in Readability: a paragraph speaks for the smallest element that holds it and more. */
        page->direct[ancestor(ancestors, levels[0])] += page->prose[n];
    }
    for (int n = 0; n < page->tree.count; n++)
        page->main = page->direct[n] > page->direct[page->main] ? n : page->main;
    double most = page->direct[page->main] + 1;
    for (int n = 0; n < page->tree.count; n++)
        page->direct[n] /= most;
}

static void add_elements(const Page *page, Structure *found) {
    const Element *elements = page->tree.elements;
    uint64_t *keys = EMPTY(page->window->scratch, uint64_t, page->tree.count);
    for (int n = 0; n < page->tree.count; n++)
        keys[n] = (uint64_t)elements[n].parent << 32 | found->labels[n];
    Groups siblings = group(page->window->scratch, keys, page->tree.count);
    found->numeric = EMPTY(page->window->scratch, ElementFeatures, page->tree.count);
    for (int n = 0; n < page->tree.count; n++) {
        Amounts before = page->above[elements[n].low], after = page->above[elements[n].high];
        double text = text_in(page, n), prose = (after.prose - before.prose) / page->all_prose;
        int lines = lines_in(&elements[n]);
        found->numeric[n] = (ElementFeatures){
            .lines = log_count(lines - 1),
            .single_line = lines == 1,
            .share_of_text = text / page->all_text,
            .root_share_of_prose = sqrt(prose),
            .share_of_prose = prose,
            .link_share = (after.links - before.links) / text,
            .line_width = logf(text / lines) * 0.5f - 2,
            .direct_prose = page->direct[n],
            .like_siblings = log_count(siblings.sizes[siblings.of[n]] - 1) * 1.25f,
            .fills_parent = lines == lines_in(&elements[elements[n].parent]),
            .share_of_parent = text / text_in(page, elements[n].parent),
            .prose_above = before.prose / page->all_prose,
        };
    }
}

static void add_headline(Page *page, MarkupFeatures *lines) {
    const Element *elements = page->tree.elements;
    int count = page->window->row_count;
    float best = 0.45f;
    page->headline = LEAST(elements[page->main].low, count - 1);
    for (int n = 0; n < count; n++) {
        int level = 0;
        for (int step = 0; step < 3 && !level; step++)
            level = elements[ancestor(&page->tree.ancestors[n], step)].label.heading_level;
        float likeness = lines[n].words_in_title * LEAST(page->window->rows[n].words, 6) / 6;
        float score = likeness * (page->window->rows[n].width < 200 ? 0.6f : 0.3f);
        score += (level == 1 ? 0.46f : level ? 0.15f : 0) - 0.1f * lines[n].link_share;
        if (score > best)
            best = score, page->headline = n;
    }
    int headline = page->headline;
    lines[headline].is_headline = best > 0.45f ? best * 2 : 0;
    for (int n = 0; n < count; n++) {
        const Ancestors *ancestors = &page->tree.ancestors[n];
        int steps = 0;
        for (int level = 0; level < ancestors->depth; level++) {
            const Element *element = &elements[ancestors->elements[level]];
            steps += (element->low > headline) | (element->high <= headline);
        }
        double since = page->above[n].prose - page->above[headline].prose;
        lines[n].lines_until_headline = log_count(MOST(headline - n, 0));
        lines[n].prose_since_headline = log_count(MOST(since, 0) / 50);
        lines[n].text_shared_with_headline =
            text_in(page, ancestor(ancestors, steps)) / page->all_text;
    }
}

/* The element that a row's paragraph stands in. */
static int block_of(const Page *page, int row) {
    const Ancestors *ancestors = &page->tree.ancestors[row];
    for (int level = 0; level < ancestors->depth; level++)
        if (page->tree.elements[ancestors->elements[level]].label.holds_paragraphs)
            return ancestors->elements[level];
    return 0;
}

/* Here a path is of tags alone, since a forum's posts often differ in their classes. */
static void add_tag_paths(const Page *page, Structure *found) {
    MarkupFeatures *lines = found->lines;
    const Tree *tree = &page->tree;
    uint64_t *chains = ZEROS(page->window->scratch, uint64_t, tree->count);
    for (int n = 1; n < tree->count; n++)
        chains[n] = mix(chains[tree->elements[n].parent], found->grams[found->starts[found->labels[n]]]);
    uint64_t *keys = EMPTY(page->window->scratch, uint64_t, page->window->row_count);
    for (int n = 0; n < page->window->row_count; n++)
        keys[n] = chains[block_of(page, n)];
    Groups paths = group(page->window->scratch, keys, page->window->row_count);
    typedef struct {
        double text, links, prose, prose_before;
        int runs;
    } Path;
    Path *all = ZEROS(page->window->scratch, Path, paths.count);
    for (int n = 0; n < page->window->row_count; n++) {
        Path *path = &all[paths.of[n]];
        if (!path->prose) /* Its first paragraph counts, and not a label before that. */
            path->prose_before = page->above[n].prose - page->above[page->headline].prose;
        path->prose += is_long(&page->window->rows[n]) * page->prose[n];
        path->runs += !n || paths.of[n - 1] != paths.of[n];
        path->text += page->above[n + 1].text - page->above[n].text;
        path->links += page->above[n + 1].links - page->above[n].links;
    }
    for (int n = 0; n < page->window->row_count; n++) {
        const Path *path = &all[paths.of[n]];
        lines[n].prose_before_path = log_count(MOST(path->prose_before, 0) / 50);
        lines[n].path_runs = log_count(path->runs - 1);
        lines[n].tag_path_share_of_prose = sqrt(path->prose / page->all_prose);
        lines[n].path_link_share = path->links / path->text;
        lines[n].path_line_width = log_count(path->text / paths.sizes[paths.of[n]]) * 2 - 3;
    }
}

static void add_paths(const Page *page, MarkupFeatures *lines) {
    int count = page->window->row_count;
    uint64_t *keys = ZEROS(page->window->scratch, uint64_t, count);
    for (int n = 0; n < count; n++) {
        int block = MOST(page->container_levels[n] - 1, 0);
        for (int level = block; level < block + PATH_STEPS; level++)
            keys[n] += page->tree.elements[ancestor(&page->tree.ancestors[n], level)].label.hash;
    }
    Groups paths = group(page->window->scratch, keys, count);
    double most = 0, *prose = ZEROS(page->window->scratch, double, paths.count);
    for (int n = 0; n < count; n++) {
        prose[paths.of[n]] += page->prose[n];
        most = MOST(most, prose[paths.of[n]]);
    }
    for (int n = 0; n < count; n++) {
        lines[n].path_lines = log_count(paths.sizes[paths.of[n]] - 1);
        lines[n].path_share_of_prose = sqrt(prose[paths.of[n]] / page->all_prose);
        lines[n].path_relative_prose = prose[paths.of[n]] / (most + 1);
    }
}

static void add_place_in_tree(const Page *page, MarkupFeatures *lines) {
    const Element *elements = page->tree.elements, *main = &elements[page->main];
    int count = page->window->row_count;
    double usual_depth = 0;
    for (int n = 0; n < count; n++)
        usual_depth += page->tree.ancestors[n].depth * page->prose[n];
    usual_depth /= page->all_prose;
    for (int n = 0; n < count; n++) {
        const Ancestors *ancestors = &page->tree.ancestors[n];
        int to_main = 0, to_previous = 0;
        for (int level = 0; level < ancestors->depth; level++) {
            const Element *element = &elements[ancestors->elements[level]];
            to_main += (element->low > main->low) | (element->high < main->high);
            to_previous += element->low >= n;
        }
        int with_main = ancestor(ancestors, to_main);
        int with_previous = ancestor(ancestors, to_previous);
        lines[n].relative_depth = MOST(LEAST(ancestors->depth - usual_depth, 10), -10) * 0.2;
        lines[n].in_main = with_main == page->main;
        lines[n].text_shared_with_main = text_in(page, with_main) / page->all_text;
        lines[n].steps_to_main = log_count(to_main) * 1.25f;
        lines[n].container_prose = page->direct[ancestor(ancestors, page->container_levels[n])];
        lines[n].lines_shared_with_previous = log_count(lines_in(&elements[with_previous]) - 1);
        if (n)
            lines[n - 1].lines_shared_with_next = lines[n].lines_shared_with_previous;
    }
}

void read_structure(const Window *window, const Markup *markup, Features *found) {
    Structure *structure = &found->structure;
    Page page = {.window = window, .tree = read_tree(window, markup, structure)};
    structure->lines = ZEROS(window->scratch, MarkupFeatures, window->row_count);
    add_own_markup(&page, markup, structure->lines);
    add_title(window, markup->title, structure->lines);
    find_containers(&page, found->spans);
    add_elements(&page, structure);
    add_headline(&page, structure->lines);
    add_paths(&page, structure->lines);
    add_tag_paths(&page, structure);
    add_place_in_tree(&page, structure->lines);
}
