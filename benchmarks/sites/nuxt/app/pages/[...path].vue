<script setup>
import links from "../../links.json";

const page = useRoute().path;
if (!links[page]) throw createError({ status: 404, statusText: "Page not found", fatal: true });
useHead({ title: page });
</script>

<template>
  <main>
    <h1>{{ page }}</h1>
    <p v-for="link in links[page]" :key="link"><NuxtLink :to="link">{{ link }}</NuxtLink></p>
  </main>
</template>
