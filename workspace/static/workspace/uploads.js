// The server refuses too large an upload by closing the connection, which a browser may not explain.
{
  const { limit, message } = document.currentScript.dataset;
  document.addEventListener("submit", (event) => {
    const inputs = [...event.target.querySelectorAll("input[type=file]")].filter((input) => input.files.length);
    const bytes = inputs.flatMap((input) => [...input.files]).reduce((sum, file) => sum + file.size, 0);
    if (bytes <= Number(limit)) return;
    event.preventDefault();
    document.getElementById("too-large")?.remove();
    const notice = Object.assign(document.createElement("p"), {
      id: "too-large", className: "errornote", role: "alert", textContent: message,
    });
    inputs[0].before(notice);
    notice.scrollIntoView({ block: "center" });
  });
}
