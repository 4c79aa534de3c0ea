const response = await fetch("/");
const { notes } = await response.json();

for (const body of notes) {
  const item = document.createElement("li");
  item.textContent = body;
  document.querySelector("#notes").append(item);
}
