// As much of ClickHouse's HTTP interface as afar uses, over chdb.   usage: node chdb-server.js FOLDER
// It prints its port. Each parameter of a request is a setting, but for those of the interface itself.
const fs = require("fs");
const http = require("http");
const { Session } = require("chdb");

const folder = process.argv[2];
const session = new Session(`${folder}/data`);
const HTTP_PARAMETERS = ["wait_end_of_query", "buffer_size"];

function answer(url, body) {
  for (const [name, value] of new URL(url, "http://localhost").searchParams)
    if (!HTTP_PARAMETERS.includes(name)) session.query(`SET ${name} = '${value}'`);
  const text = body.toString("latin1");
  const file = `${folder}/rows`;
  const [, insert] = /^(INSERT .*) FORMAT RowBinary\n/.exec(text) ?? [];
  if (insert) {
    fs.writeFileSync(file, body.subarray(body.indexOf("\n") + 1));
    return session.query(`${insert} FROM INFILE '${file}' FORMAT RowBinary`);
  }
  if (!text.endsWith(" FORMAT RowBinary")) return session.query(text, "TabSeparated");
  session.query(text.replace(/ FORMAT RowBinary$/, ` INTO OUTFILE '${file}' TRUNCATE$&`));
  return fs.readFileSync(file);
}

const server = http.createServer(async (request, response) => {
  const parts = [];
  for await (const part of request) parts.push(part);
  try {
    response.end(answer(request.url, Buffer.concat(parts)));
  } catch (error) {
    response.statusCode = 500;
    response.end(error.message);
  }
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
