// Sorts a table by the column whose heading was clicked: numbers falling first, text rising.
document.addEventListener("click", (event) => {
  const heading = event.target.closest("table.sortable th");
  if (!heading) return;
  const numeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const falling = before ? before === "ascending" : numeric;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", falling ? "descending" : "ascending");

  const keyOf = (cell) =>
    numeric ? Number(cell.dataset.value ?? -Infinity) : cell.textContent.toLowerCase();
  const body = heading.closest("table").tBodies[0];
  const rows = Array.from(body.rows, (row) => [keyOf(row.cells[heading.cellIndex]), row]);
  rows.sort(([a], [b]) => ((a > b) - (a < b)) * (falling ? -1 : 1));
  for (const [, row] of rows) body.append(row);
});
