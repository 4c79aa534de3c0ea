import { fileURLToPath } from "node:url";
import { connect, overview } from "@board/db";
import { defineConfig, loadEnv } from "vite";

const envDir = fileURLToPath(new URL("../..", import.meta.url));

function notesApi(databaseUrl) {
  return {
    name: "notes-api",
    configureServer(server) {
      const db = connect(databaseUrl);
      server.httpServer.once("close", () => db.$client.end());
      server.middlewares.use((request, response, next) => {
        if (request.url !== "/") return next();
        overview(db).then((body) => {
          response.setHeader("Content-Type", "application/json");
          response.end(JSON.stringify(body));
        }, next);
      });
    },
  };
}

export default defineConfig(({ mode }) => ({
  envDir,
  plugins: [notesApi(loadEnv(mode, envDir, "DATABASE_").DATABASE_URL)],
}));
