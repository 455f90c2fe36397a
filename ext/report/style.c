/* The style sheets. Figures use no CSS variables, which drawing programs do not read. */
#include "report/panels.h"

enum { LIGHT, DARK };

static const struct {
    const char *name, *property, *colours[2];
} PALETTE[] = {
    {"first", "color", {"#1f5fa8", "#74b0f4"}},   {"second", "color", {"#c2610c", "#f5a65b"}},
    {"alert", "color", {"#b4234a", "#ff7d9c"}},   {"soft", "color", {"#5b6570", "#a3adb8"}},
    {"moderate", "fill", {"#fbeec5", "#40381f"}}, {"high", "fill", {"#f8d9d4", "#47282a"}},
    {"track", "fill", {"#e6ebf0", "#2a313a"}},    {"paper", "fill", {"#ffffff", "#14181d"}},
};

static const char FIGURES[] =
    ".chainconc{color:#1b2129;font-family:system-ui,'Segoe UI',Roboto,Helvetica,Arial,sans-serif;"
    "font-size:11.5px}\n"
    ".chainconc text,.chainconc .dot,.chainconc .bar,.chainconc .ribbon{fill:currentColor}\n"
    ".chainconc .end{text-anchor:end}\n"
    ".chainconc .middle{text-anchor:middle}\n"
    ".chainconc .strong{font-weight:600}\n"
    ".chainconc .grid,.chainconc .axis,.chainconc .limit,.chainconc .curve,.chainconc .span,"
    ".chainconc .ring{fill:none;stroke:currentColor}\n"
    ".chainconc .grid{stroke-opacity:.11}\n"
    ".chainconc .axis{stroke-opacity:.45}\n"
    ".chainconc .limit{stroke-opacity:.5;stroke-dasharray:3 3}\n"
    ".chainconc .curve{stroke-width:1.8;stroke-linejoin:round;stroke-linecap:round}\n"
    ".chainconc .thin{stroke-width:1.1}\n"
    ".chainconc .ring{stroke-width:1.6}\n"
    ".chainconc .span{stroke-width:7;stroke-linecap:round;stroke-opacity:.55}\n"
    ".chainconc .ribbon{fill-opacity:.28}\n";

static const char PAGE[] =
    ":root{color-scheme:light dark;--ink:#1b2129;--soft:#5b6570;--paper:#fff;--card:#f5f7fa;"
    "--rule:#dde2e8;--link:#1f5fa8}\n"
    "*{box-sizing:border-box}\n"
    "body{max-width:64rem;margin:0 auto;padding:2rem 1.5rem 3rem;color:var(--ink);"
    "background:var(--paper);overflow-wrap:break-word;"
    "font:15px/1.5 system-ui,'Segoe UI',Roboto,Helvetica,Arial,sans-serif}\n"
    "h1,h2{font-family:Charter,'Bitstream Charter',Georgia,serif;line-height:1.2}\n"
    "h1{font-size:2.2em;margin:0 0 .3em}\n"
    "h2{font-size:1.45em;margin:1.6em 0 .7em;padding-top:.7em;border-top:1px solid var(--rule)}\n"
    "h3{font-size:1em;margin:0 0 .5em}\n"
    "h3 span{font-weight:400;color:var(--soft);margin-left:.3em}\n"
    "header p{margin:.2em 0;color:var(--soft)}\n"
    "a{color:var(--link)}\n"
    "code,pre{font-family:ui-monospace,Menlo,Consolas,monospace}\n"
    ".panels{display:grid;grid-template-columns:repeat(2,minmax(0,1fr));gap:1.8em 3em}\n"
    ".three{grid-template-columns:repeat(3,minmax(0,1fr))}\n"
    "#verdict .panels{gap:1em;margin-top:1.4em}\n"
    "article{background:var(--card);border-radius:8px;padding:1em 1.1em .6em}\n"
    "article p{margin:.5em 0;font-size:.9em}\n"
    "article svg{max-width:20rem}\n"
    "article em{font-style:normal;font-weight:600}\n"
    ".range{color:var(--soft);margin:0 0 .4em}\n"
    ".range b{font-size:2em;line-height:1.2;color:var(--ink);white-space:nowrap}\n"
    ".tag{border:1px solid var(--soft);border-radius:4px;padding:0 .4em;margin-right:.2em;"
    "font-size:.85em;font-weight:600;color:var(--ink)}\n"
    "figure{margin:0}\n"
    "svg{display:block;width:100%;height:auto;max-width:32rem}\n"
    "figcaption,.aside{font-size:.85em;color:var(--soft);margin:.7em 0 0}\n"
    ".wide{grid-column:1/-1;display:grid;grid-template-columns:inherit;column-gap:inherit}\n"
    ".wide h3{grid-column:1/-1}\n"
    ".refusal{margin:0;padding:.7em 1em;border:1px dashed var(--soft);border-radius:8px;"
    "font-size:.9em}\n";

static const char TABLES[] =
    "table{width:100%;border-collapse:collapse;font-size:.9em;line-height:1.3}\n"
    "th,td{padding:.35em 0;text-align:left;border-bottom:1px solid var(--rule)}\n"
    "th{color:var(--soft);font-weight:600;vertical-align:bottom}\n"
    "tbody+tbody th{padding-top:1.2em}\n"
    ".number{text-align:right;padding-left:.8em;font-variant-numeric:tabular-nums}\n"
    "td.number{white-space:nowrap}\n"
    ".who{width:100%;max-width:0}\n"
    ".who>*{display:block;overflow:hidden;text-overflow:ellipsis;white-space:nowrap}\n"
    ".who code{font-size:.82em;color:var(--soft)}\n"
    ".unnamed{color:var(--soft);font-style:italic}\n"
    "dl{display:grid;grid-template-columns:auto minmax(0,1fr);gap:.1em 1.2em;margin:0;"
    "font-size:.9em}\n"
    "dt{color:var(--soft)}\n"
    "dd{margin:0}\n"
    "#notes{margin-top:1.2em;font-size:.9em}\n"
    "ul{margin:0;padding-left:1.2em}\n"
    "li{margin:.4em 0}\n"
    ".queries{padding-left:2.8em;font-size:.8em}\n"
    ".queries li::marker{content:'Q' counter(list-item) '  ';color:var(--soft)}\n"
    "pre{margin:0;padding:.5em .8em;background:var(--card);border-radius:6px;"
    "white-space:pre-wrap}\n"
    ":target>pre{outline:2px solid var(--link)}\n";

static const char MEDIA[] =
    "@media screen and (max-width:46rem){body{padding:1.2rem 1rem}h1{font-size:1.7em}"
    ".panels{grid-template-columns:minmax(0,1fr)}}\n"
    "@page{margin:15mm}\n"
    "@media print{body{max-width:none;padding:0;font-size:9pt;print-color-adjust:exact}"
    "figure,article,li{break-inside:avoid}h2{break-after:avoid}"
    "a{text-decoration:none}.who>*{white-space:normal;word-break:break-all}}\n";

static const char DARK_PAGE[] =
    ":root{--ink:#e6eaef;--soft:#a3adb8;--paper:#14181d;--card:#1d232a;--rule:#313943;"
    "--link:#74b0f4}\n"
    ".chainconc{color:var(--ink)}\n";

static void add_palette(Text *css, int scheme) {
    for (size_t i = 0; i < COUNT_OF(PALETTE); i++)
        text_add(css, ".chainconc .%s{%s:%s}\n", PALETTE[i].name, PALETTE[i].property,
                 PALETTE[i].colours[scheme]);
}

void add_figure_style(Text *css) {
    text_add(css, "%s", FIGURES);
    add_palette(css, LIGHT);
}

void add_page_style(Text *css) {
    add_figure_style(css);
    text_add(css, "%s%s%s@media screen and (prefers-color-scheme:dark){\n%s", PAGE, TABLES, MEDIA,
             DARK_PAGE);
    add_palette(css, DARK);
    text_add(css, "}\n");
}
