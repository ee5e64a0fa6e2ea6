# Any image with Node 20.20, or 22.13 or later, npm and a shell.
ARG BASE_IMAGE=node:22-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /opt/reprise
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY schemas schemas
COPY scripts scripts
COPY src src
COPY integrations/pytest/pytest_reprise/hooks integrations/pytest/pytest_reprise/hooks
RUN node scripts/build.mjs

FROM ${BASE_IMAGE}
COPY --from=build /opt/reprise/dist /opt/reprise/dist
COPY package.json LICENSE /opt/reprise/
# Open to all, so that the container can also run as the owner of a mounted folder.
RUN ln -s /opt/reprise/dist/cli.js /usr/local/bin/reprise && install -d -m 1777 /data /data/cassettes
WORKDIR /data
# A number, so that Kubernetes can tell that it is not root.
USER 1000:1000
ENV REPRISE_MODE=replay REPRISE_HOST=0.0.0.0 REPRISE_PORT=4747
EXPOSE 4747
HEALTHCHECK --interval=5s --timeout=3s --start-period=5s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.REPRISE_PORT + '/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["reprise"]
CMD ["serve"]
