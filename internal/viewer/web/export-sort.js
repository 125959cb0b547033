// Sorts the tables of an exported page, which reads well enough without it.
for (const heading of document.querySelectorAll("th")) {
  const body = /** @type {HTMLTableElement} */ (heading.closest("table")).tBodies[0];
  const value = (/** @type {HTMLTableRowElement} */ row) => Number(row.cells[heading.cellIndex].dataset.value ?? -1);
  const text = (/** @type {HTMLTableRowElement} */ row) => row.cells[0].textContent ?? "";
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  button.addEventListener("click", () => {
    const sign = heading.ariaSort === "descending" ? 1 : -1;
    for (const other of heading.parentElement?.children ?? []) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    body.append(...[...body.rows].sort((a, b) => sign * (value(a) - value(b) || text(a).localeCompare(text(b)))));
  });
}
