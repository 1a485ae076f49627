/* The elements that hold a window's rows, numbered in the page's order. The first is the body. */
#ifndef PURIFY_TREE_H
#define PURIFY_TREE_H

#include "window.h"

enum { DEPTH = 48 }; /* How many of a line's ancestors count. */

typedef struct {
    uint64_t hash;
    int heading_level;     /* From 1 to 5 for such a heading, and otherwise 0. */
    bool holds_paragraphs; /* Whether its tag is div, td, article, section or main. */
} Label;

typedef struct {
    int source; /* Its number in the markup. */
    int parent;
    int low, high; /* Its first row, and the end of its rows. */
    Label label;
} Element;

/* A row's ancestors from the inside out, without the body. */
typedef struct {
    int depth;
    int elements[DEPTH];
} Ancestors;

typedef struct {
    int count;
    Element *elements;
    Ancestors *ancestors;
} Tree;

/* Also gives `found` its elements' bounds and labels. */
Tree read_tree(const Window *window, const Markup *markup, Structure *found);

static inline int ancestor(const Ancestors *ancestors, int level) {
    return level < ancestors->depth ? ancestors->elements[level] : 0;
}

static inline int lines_in(const Element *element) { return element->high - element->low; }

#endif
