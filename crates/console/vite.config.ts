import tailwind from "@tailwindcss/vite";
import { defineConfig } from "vite";

// The server compares Origin with Host, so the proxy must leave Host as it is.
const server = { target: process.env.TAPWRIGHT_URL ?? "http://127.0.0.1:7411", changeOrigin: false };

export default defineConfig({
  plugins: [tailwind()],
  server: { proxy: { "/v1": server, "/login": server } },
  build: {
    license: { fileName: "licenses.txt" },
    modulePreload: { polyfill: false },
    chunkSizeWarningLimit: 800,
    rolldownOptions: {
      // Libraries say "use client" for servers that render React, which this is not.
      checks: { moduleLevelDirective: false },
      // The built files are committed. Fixed names and a chunk of libraries keep their history small.
      output: {
        entryFileNames: "assets/[name].js",
        chunkFileNames: "assets/[name].js",
        assetFileNames: "assets/[name][extname]",
        codeSplitting: { groups: [{ name: "vendor", test: /node_modules|no-eval/, tags: ["$initial"] }] },
      },
    },
  },
});
