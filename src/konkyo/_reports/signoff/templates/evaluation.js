// The computer that wrote the report may keep another time zone than its reader.
for (const time of document.querySelectorAll("time")) {
  const at = new Date(time.dateTime);
  const clock = new Date(at - at.getTimezoneOffset() * 60000).toISOString().slice(0, 16).replace("T", " ");
  const parts = new Intl.DateTimeFormat(document.documentElement.lang, { timeZoneName: "short" }).formatToParts(at);
  time.textContent = `${clock} ${parts.find((part) => part.type === "timeZoneName").value}`;
}
