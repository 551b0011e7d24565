import adapter from "@sveltejs/adapter-static";
import { sveltekit } from "@sveltejs/kit/vite";

const files = adapter({ pages: "out", fallback: "404.html" });

export default {
  plugins: [sveltekit({ adapter: files, prerender: { handleHttpError: "ignore" } })],
};
